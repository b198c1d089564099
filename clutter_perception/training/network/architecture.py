"""The network in PyTorch: MobileNetV4 on colour, a short branch on geometry, and a thin decoder."""

import re

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ...errors import ClutterError
from ...model.network import EMBEDDING_CHANNELS, GEOMETRY_CHANNELS, MAP_NAMES

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# Inverted bottlenecks at strides 16 and 32: the two depthwise kernels (0 for none) and the expanded width.
_STRIDE_16 = ((5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384))
_STRIDE_32 = ((3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384))


class Convolution(nn.Module):
    """With batch normalisation."""

    def __init__(
        self, widths: tuple[int, int], kernel: int, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(*widths, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(widths[1], momentum=0.03)
        self.relu = relu
        # On a CPU, the gradient of the depthwise weights would take as long as all the rest of a step.
        self.conv.requires_grad_(groups == 1)

    def forward(self, x: Tensor) -> Tensor:
        conv = self.conv
        if self.training and conv.groups > 1 and conv.stride[0] > 1:  # the same result, with a far quicker gradient
            x = functional.conv2d(x, conv.weight, padding=conv.padding, groups=conv.groups)
            x = functional.avg_pool2d(x, 1, conv.stride)
        else:
            x = conv(x)
        x = self.bn(x)
        return x.relu_() if self.relu else x


class InvertedBottleneck(nn.Module):
    def __init__(self, widths: tuple[int, int], shape: tuple[int, int, int], stride: int) -> None:
        super().__init__()
        (narrow, out), (first, middle, wide) = widths, shape
        self.dw_start = Convolution((narrow, narrow), first, groups=narrow, relu=False) if first else nn.Identity()
        self.pw_exp = Convolution((narrow, wide), 1)
        self.dw_mid = Convolution((wide, wide), middle, stride, groups=wide) if middle else nn.Identity()
        self.pw_proj = Convolution((wide, out), 1, relu=False)
        self.residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


def _stage(before: int, width: int, shapes: tuple[tuple[int, int, int], ...]) -> nn.Sequential:
    first = InvertedBottleneck((before, width), shapes[0], 2)
    return nn.Sequential(first, *(InvertedBottleneck((width, width), shape, 1) for shape in shapes[1:]))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution((3, 32), 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(Convolution((32, 32), 3, 2), Convolution((32, 32), 1)),
                nn.Sequential(Convolution((32, 96), 3, 2), Convolution((96, 64), 1)),
                _stage(64, 96, _STRIDE_16),
                _stage(96, 128, _STRIDE_32),
            ]
        )

    def load_pretrained(self) -> None:
        try:
            weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        except OSError as error:
            cause = " ".join(str(error).split())
            raise ClutterError(f"cannot download the weights {PRETRAINED} from Hugging Face: {cause}") from None
        self.load_state_dict({name: weights[_pretrained_name(name)] for name in self.state_dict()})


def _pretrained_name(name: str) -> str:
    return re.sub(r"(\d)\.bn\.", r"\1.bn1.", name).replace("stem.conv", "conv_stem").replace("stem.bn", "bn1")


def _add_coarse(fine: Tensor, coarse: Tensor) -> Tensor:
    doubled = functional.interpolate(coarse, scale_factor=2.0, mode="nearest")
    return fine + doubled[:, :, : fine.shape[2], : fine.shape[3]]


class Segmenter(nn.Module):
    """(N, 3, H, W) colour and (N, G, H, W) geometry, of any size, to two tensors at stride 4.

    The first holds the logits of the maps, each for the 2x2 cells of stride 2. The second is the embedding.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.geometry_4 = nn.Sequential(Convolution((GEOMETRY_CHANNELS, 16), 3, 2), Convolution((16, 32), 3, 2))
        self.geometry_8 = Convolution((32, 64), 3, 2)
        self.gain_4, self.gain_8 = (nn.Parameter(torch.full((width, 1, 1), 0.3)) for width in (32, 64))
        self.from_32 = Convolution((128, 96), 1, relu=False)
        self.at_16 = nn.Sequential(Convolution((96, 64), 3), Convolution((64, 64), 3))
        self.from_8 = Convolution((64, 64), 1, relu=False)
        self.at_8 = nn.Sequential(Convolution((64, 64), 3), Convolution((64, 48), 3))
        self.narrow_8 = Convolution((48, 32), 1, relu=False)
        self.from_4 = Convolution((64, 32), 1, relu=False)
        self.at_4 = nn.Sequential(Convolution((32, 32), 3), Convolution((32, 32), 3))
        self.maps = nn.Conv2d(32, 4 * len(MAP_NAMES), 1)
        self.embedding_8 = nn.Conv2d(48, EMBEDDING_CHANNELS, 1)
        self.embedding_4 = nn.Conv2d(32, EMBEDDING_CHANNELS, 1)

    def forward(self, colour: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        blocks = self.backbone.blocks
        colour_4, geometry_4 = blocks[0](self.backbone.stem(colour)), self.geometry_4(geometry)
        down_8 = blocks[1](colour_4 + self.gain_4.to(colour_4.dtype) * geometry_4)
        down_8 = down_8 + self.gain_8.to(down_8.dtype) * self.geometry_8(geometry_4)
        down_16 = blocks[2](down_8)
        up_16 = self.at_16(_add_coarse(down_16, self.from_32(blocks[3](down_16))))
        up_8 = self.at_8(_add_coarse(self.from_8(down_8), up_16))
        up_4 = self.at_4(_add_coarse(self.from_4(torch.cat([colour_4, geometry_4], 1)), self.narrow_8(up_8)).relu_())
        return self.maps(up_4), _add_coarse(self.embedding_4(up_4), self.embedding_8(up_8))
