import numpy as np

from refinterp.locate.drift import Sample, Trail, agreeing_steps


def test_the_drift_is_that_from_the_nearest_tensor():
    rng = np.random.default_rng(0)
    tensors = rng.standard_normal((200, 64))
    tensors[100:, ::2] = tensors[0, ::2]  # these all look alike at a glance
    trail = Trail()
    trail.samples[Sample.of(tensors[0]).kind] += list(tensors)
    for tensor in tensors[::7]:
        drifted = tensor + rng.uniform(-1e-3, 1e-3, 64)
        assert trail.drift_of([Sample.of(drifted)]) == abs(drifted - tensor).max() / abs(tensor).max()
    assert trail.drift_of([Sample.of(tensors[0] + 100)]) is None
    assert trail.drift_of([Sample.of(tensors[0, :8])]) is None


def test_one_step_that_agrees_or_differs_by_chance_does_not_move_the_point_of_departure():
    right, wrong = [0.0, 1e-4, 0.3, None, 1e-3, 1e-3], [None, 0.2, 0.3, 1e-3, 0.1]
    assert agreeing_steps(right + wrong, near=0.01) == len(right)
