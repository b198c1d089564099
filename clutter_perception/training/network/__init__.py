"""Training the network. `run.train_network` is the way in; it needs the extra `network`, which brings PyTorch."""
