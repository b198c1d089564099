"""The settings of a training run."""

from dataclasses import dataclass

from ..config import Config, HypothesisConfig, Settings, setting


@dataclass(frozen=True)
class Recipe(Settings):
    seed: int = setting(0, "Seeds every random choice", 0, 2**31 - 1)
    rendered: int = setting(2200, "Rendered scenes added to the datasets", 0, 5000)
    variants: int = setting(4, "Mirrored, cropped and hole-punched copies of a frame with cuboids or instances", 1, 16)
    effort: float = setting(1.0, "Scales the number of trees", 0.01, 10.0)
    network: str = setting(
        "keep",
        "Keep the network of the model to start from, or else the bundled one; train one; or use none",
        choices=("keep", "train", "none"),
    )
    network_steps: int = setting(10_000, "Batches to train the network on", 1, 10_000_000)
    paper: bool = setting(False, "The paper's own recipe: face pairs, seven cuboid features, forests and no network")

    @property
    def config(self) -> Config:
        """The detector's settings while it is trained."""
        return Config(hypotheses=HypothesisConfig(groups=not self.paper, completion=not self.paper))
