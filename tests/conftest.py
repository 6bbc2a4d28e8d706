import pytest
from hypothesis import HealthCheck, settings

from gaitcore import kernels
from gaitcore.base.threads import set_thread_count, thread_count

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(params=kernels.instruction_sets())
def instruction_set(request):
    """Run a test once on each instruction set that this CPU has."""
    before = kernels.instruction_set()
    kernels.set_instruction_set(request.param)
    yield request.param
    kernels.set_instruction_set(before)


@pytest.fixture(autouse=True)
def same_threads():
    """A test that sets the threads would change the next one's video, since the encoder depends on them."""
    before = thread_count()
    yield
    if thread_count() != before:
        set_thread_count(before)
