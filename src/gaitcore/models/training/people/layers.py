"""The layers of the person detector and the segmenter.

Both are plain 3×3 convolutions in multiples of 16 channels, which ONNX Runtime runs near the CPU's peak.
"""

import torch
from torch import nn
from torch.nn import functional

from gaitcore.scene import channels

PRIOR_LOGIT = -4.0  # few cells hold a person's centre, and starting there spares the first steps


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """With batch normalisation, which the export folds into the weights."""
    padding = (size - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)
    )


class Down(nn.Module):
    """Halves the resolution, and adds `depth` residual convolutions."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        self.reduce = convolution(inputs, outputs, stride=2)
        self.residuals = nn.ModuleList(convolution(outputs, outputs) for _ in range(depth))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = self.reduce(features).relu_()
        for residual in self.residuals:
            features = (residual(features) + features).relu_()
        return features


class Up(nn.Module):
    """Doubles the resolution of coarse features, and merges them with fine ones."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.merge = convolution(coarse, fine, 1), convolution(fine, fine)

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.merge(functional.interpolate(self.narrow(coarse), scale_factor=2.0) + fine).relu_()


class DetectorLayers(nn.Module):
    """A centre heat map, as in CenterNet (Zhou, Wang and Krähenbühl, 2019).

    Takes (n, height, width, 3) BGR in multiples of 16 pixels. Gives (n, 5, height / 4, width / 4): the
    logit of a person's centre, its offset from the cell's, and the logarithms of their width and height.
    """

    LEVELS_PER_UNIT = 64

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(3, 16, 4, 2)
        self.quarter, self.eighth, self.sixteenth = Down(16, 32, 1), Down(32, 48, 1), Down(48, 96, 2)
        self.up = Up(96, 48)
        self.head = nn.Conv2d(48, 4 * 5, 1)
        with torch.no_grad():
            self.head.bias[:4] = PRIOR_LOGIT

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        eighth = self.eighth(self.quarter(self.stem(inputs.permute(0, 3, 1, 2)).relu_()))
        return functional.pixel_shuffle(self.head(self.up(self.sixteenth(eighth), eighth)), 2).float()


class SegmenterLayers(nn.Module):
    """A U-Net that cuts out the person in the middle of a crop, and says whether there is one.

    Takes `input_channels` (n, height, width, 8) in multiples of 16 pixels. Gives the mask's logits
    (n, height, width), and (n, 6): the whole person's left, top, right and bottom from -1 to 1 across the
    crop, and the logits of being a person and of the share of them that shows.
    """

    LEVELS_PER_UNIT = channels.LEVELS_PER_UNIT

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(8, 16, 4, 2)
        self.quarter, self.eighth, self.sixteenth = Down(16, 32, 1), Down(32, 64, 1), Down(64, 112, 3)
        self.context = nn.Conv2d(112, 112, 1)
        self.ups = nn.ModuleList([Up(112, 64), Up(64, 32), Up(32, 16)])
        self.mask, self.votes = nn.Conv2d(16, 4, 1), nn.Conv2d(64, 12, 1)

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        half = self.stem(inputs.permute(0, 3, 1, 2)).relu_()
        quarter = self.quarter(half)
        eighth = self.eighth(quarter)
        sixteenth = self.sixteenth(eighth)
        sixteenth = sixteenth + self.context(sixteenth.mean((2, 3), keepdim=True))
        eighth = self.ups[0](sixteenth, eighth)
        mask = self.mask(self.ups[2](self.ups[1](eighth, quarter), half))
        # Every cell votes on each of the six figures, and says how much its vote should count.
        votes, weights = self.votes(eighth).float().flatten(2).chunk(2, 1)
        rows, columns = ((2 * torch.arange(count) + 1.125) / count - 1 for count in eighth.shape[2:])
        x, y = columns.expand(eighth.shape[2:]), rows[:, None].expand(eighth.shape[2:])
        votes = votes + torch.stack([x, y, x, y, 0 * x, 0 * x]).flatten(1)
        return functional.pixel_shuffle(mask, 2)[:, 0].float(), (votes * weights.softmax(2)).sum(2)


def as_floats(pixels: torch.Tensor, layers: DetectorLayers | SegmenterLayers) -> torch.Tensor:
    """The input of `layers` that uint8 `pixels` stand for."""
    return pixels.float().sub_(128).div_(layers.LEVELS_PER_UNIT)
