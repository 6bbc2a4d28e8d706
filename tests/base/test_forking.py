import subprocess
import sys

SCRIPT = """
import gc, os
import gaitcore
from gaitcore.base.workers import spread

class Decoder:
    def __del__(self):
        if os.getpid() != parent:
            os._exit(1)

def collect(_):
    gc.collect()

parent = os.getpid()
gaitcore.set_threads(2)
gc.disable()
decoder = Decoder()
decoder.cycle = decoder
del decoder
print(len(list(spread(collect, range(4)))))
"""


def test_workers_leave_their_parents_garbage_alone():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=60)
    assert done.stdout == "4\n", done.stderr
