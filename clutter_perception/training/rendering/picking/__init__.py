"""What a picking robot sees: piles, totes and shelves of goods, made of triangle meshes."""
