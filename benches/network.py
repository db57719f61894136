"""Runs a small convolutional network with tinygrad on OpenCL, and prints how many images it takes a second."""

import os
import time

os.environ["DEV"] = "CL"

from tinygrad import Device, Tensor, TinyJit, nn

BATCH, RUNS = 256, 30
CONVOLUTIONS = [nn.Conv2d(inputs, outputs, 3, padding=1) for inputs, outputs in ((3, 32), (32, 64), (64, 128))]
CLASSIFIER = nn.Linear(128 * 4 * 4, 10)


def classify(images: Tensor) -> Tensor:
    for convolution in CONVOLUTIONS:
        images = convolution(images).relu().max_pool2d()
    return CLASSIFIER(images.flatten(1)).softmax().realize()


def seconds(runs: int) -> float:
    start = time.perf_counter()
    for _ in range(runs):
        recorded(batch)
    Device["CL"].synchronize()
    return time.perf_counter() - start


recorded, batch = TinyJit(classify), Tensor.rand(BATCH, 3, 32, 32).realize()
seconds(RUNS)
print(f"{BATCH * RUNS / min(seconds(RUNS) for _ in range(3)):.0f} images a second")
