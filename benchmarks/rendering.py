"""CPU time to compose and render a picking scene, on one thread."""

import time

import cv2

from clutter_perception.training.rendering import render_scene

SCENES = 100

if __name__ == "__main__":
    cv2.setNumThreads(1)
    render_scene(0, layout="picking")  # loads the kernels and draws the textures
    for size in ((384, 288), (640, 480)):
        start = time.process_time()
        for seed in range(SCENES):
            render_scene(seed, layout="picking", size=size)
        print(f"{size[0]}x{size[1]}: {1000 * (time.process_time() - start) / SCENES:.0f} ms a scene")
