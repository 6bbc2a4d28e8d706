"""Finding and segmenting one walker, beside MediaPipe Pose: python -m bench.finding PYTHON VIDEO...

PYTHON is the interpreter of an environment with mediapipe==0.10.21, which needs an older NumPy than ours.
Both run on one core, on frames that are decoded beforehand, and their CPU time counts.
"""

import os
import subprocess
import sys
import time

import gaitcore
from gaitcore.io.video import Video
from gaitcore.tracks.follower import Follower
from gaitcore.tracks.front_end import Setup

PEER = """
import sys, time, cv2, mediapipe
capture = cv2.VideoCapture(sys.argv[1])
frames = []
while (frame := capture.read()[1]) is not None:
    frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
pose = mediapipe.solutions.pose.Pose(enable_segmentation=True)
pose.process(frames[0])
start = time.process_time()
masks = sum(pose.process(frame).segmentation_mask is not None for frame in frames)
print(time.process_time() - start, masks)
"""


def ours(frames, fps):
    start, follower = time.process_time(), Follower(Setup(fps, gaitcore.VideoSettings()))
    follower.start([frame for _, frame in frames[: round(3 * fps) : round(fps / 4)]])
    steps = [step for number, frame in frames for step in follower.push(number, frame)]
    seen = sum(len(track.boxes) for step in (*steps, *follower.finish()) for track in step.ended)
    return time.process_time() - start, seen


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    gaitcore.set_threads(1)
    for path in sys.argv[2:]:
        frames = list(video := Video(path))
        seconds, seen = min(ours(frames, video.fps) for _ in range(2))
        peer = subprocess.run([sys.argv[1], "-c", PEER, path], capture_output=True, text=True, check=True)
        peer_seconds, peer_seen = map(float, peer.stdout.split()[-2:])
        assert seen and peer_seen, f"{path}: found in {seen} frames, against {peer_seen:.0f}"
        ours_ms, peer_ms = (1e3 * total / len(frames) for total in (seconds, peer_seconds))
        print(
            f"{path}: {ours_ms:.2f} ms a frame against {peer_ms:.1f}, {peer_ms / ours_ms:.1f}×; "
            f"found in {seen} frames against {peer_seen:.0f}"
        )
