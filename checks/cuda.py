"""`python -m checks.cuda` tests devae on a GPU, which CI does not have, and needs no notebook tools."""

import argparse
import io
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from torch.testing import assert_close

from checks.toys import cells, discs, tiny_network
from devae.bench.speed import describe, hardware, measure_speed, outlook, speed_table
from devae.core.files import write_json
from devae.data.sources import load_data
from devae.features.network import Network, network_features
from devae.methods.registry import BUILT_IN
from devae.model.autoencoder import Architecture, build_model
from devae.model.networks import NETWORKS
from devae.run.launch import train
from devae.run.recipes import RECIPES
from devae.run.trained import Run
from devae.training.callbacks import Progress
from devae.training.devices import pick_device
from devae.training.memory import NoMemoryError


def images_on_the_device_are_the_same(device: torch.device, folder: Path) -> None:
    pixels = torch.randint(256, (50, 3, 64, 64), dtype=torch.uint8)
    deep = pixels.numpy().astype("uint16") * 257
    plain = map(load_data, ["sprites", "scenes", pixels, pixels / 255, deep])
    for data in (*plain, load_data(deep, stretch="asinh"), load_data(deep, stretch="log", per_image=True)):
        indices = torch.randint(len(data), (100,))
        assert_close(data.pixels.held_on(device)(indices.to(device)).cpu(), data.images(indices))


def optimised_layers_match_the_standard_ones(device: torch.device, folder: Path) -> None:
    images = torch.rand(4, 3, 64, 64, dtype=torch.float64)
    for network in NETWORKS:
        plain = build_model(Architecture((3, 64, 64), network=network), seed=0).double()
        results = []
        for model in (deepcopy(plain).to(device).train(), plain):
            logits = model.decoder(model.encoder(images.to(model.device)))
            weights = [*model.encoder.parameters(), *model.decoder.parameters()]
            results.append([logits, *torch.autograd.grad(logits.square().sum(), weights)])
        assert_close(*results, check_device=False)


def _short_run(device: torch.device, out: Path, **settings: Any) -> Run:
    defaults: dict[str, Any] = {"data": discs(), "steps": 40, "batch_size": 16}
    return train(device=device, out=out, **defaults | settings)


def _weights(run: Run) -> dict[str, Tensor]:
    return dict(run.model.state_dict())


def _stop_at_13(progress: Progress) -> None:
    if progress.step == 13:
        raise InterruptedError


def _assert_resumes(device: torch.device, folder: Path, **settings: Any) -> Run:
    with suppress(InterruptedError):
        _short_run(device, folder / "stopped", on_step=_stop_at_13, **settings)
    resumed, uninterrupted = (_short_run(device, folder / name, **settings) for name in ("stopped", "whole"))
    assert_close(_weights(resumed), _weights(uninterrupted), rtol=0, atol=0)
    return resumed


def resuming_is_exact(device: torch.device, folder: Path) -> None:
    for recipe in RECIPES:
        teacher = recipe == "quick"
        _assert_resumes(device, folder / recipe, recipe=recipe, teacher=teacher, teacher_steps=5, latents=4)


def cuda_graphs_change_nothing(device: torch.device, folder: Path) -> None:
    def without_graph(_: object, step: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        return step(*(given.to(device) for given in inputs))

    def move_weights(progress: Progress) -> None:
        if progress.step == 20:
            progress.model.embedding.data = progress.model.embedding.data.clone()

    for estimator in ("image", "batch", "sum"):
        settings = {"estimator": estimator, "teacher": estimator == "image", "teacher_steps": 5}
        replayed = _short_run(device, folder / estimator, on_step=move_weights, **settings)
        with mock.patch("devae.training.graphs.CudaGraphStep.__call__", without_graph):
            eager = _short_run(device, folder / f"{estimator}-eager", **settings)
        assert_close(_weights(replayed), _weights(eager), rtol=0, atol=0)


def own_networks_learn(device: torch.device, folder: Path) -> None:
    encoder = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(1024, 20))
    errors = _short_run(device, folder, encoder=encoder).history.reconstruction
    assert errors.iloc[-1] < errors.iloc[0]


def scores_agree_with_the_cpu(device: torch.device, folder: Path) -> None:
    run = _short_run(device, folder, start_beta=0)
    run.model.to(device)
    for name, score in run.evaluate(metrics=["reconstruction", "kl"]).items():
        assert_close(score, run.scores[name], rtol=0.01, atol=0)  # cuDNN rounds float32 to TF32


def _assert_works(device: torch.device, folder: Path, **settings: Any) -> None:
    run = _assert_resumes(device, folder, **settings)
    images = settings.get("data", discs()).images(slice(0, None, 9))
    codes = run.encode(images)[0]
    drawn = run.decode(codes)
    run.model.to(device)
    assert_close(run.decode(codes).cpu(), drawn, rtol=0, atol=0.02)
    # A symmetric object fits at several angles, and rounding picks one. So the drawings are compared.
    assert (run.decode(run.encode(images)[0]).cpu() - drawn).abs().mean() < 0.01


def every_method_works(device: torch.device, folder: Path) -> None:
    for method in BUILT_IN:
        _assert_works(device, folder / method, method=method)


def pose_works(device: torch.device, folder: Path) -> None:
    _assert_works(device, folder / "plain", pose=True)
    stained = {"data": load_data(cells(100)[0], size=32), "features": "measurements", "pose_from": "outline"}
    _assert_works(device, folder / "stained", pose=True, **stained)


def oblong_images_work(device: torch.device, folder: Path) -> None:
    _assert_works(device, folder, data=load_data(discs().images(slice(None)), size=(48, 32), fit="pad"))


def clusters_work(device: torch.device, folder: Path) -> None:
    _assert_works(device, folder / "plain", clusters=3)
    _assert_works(device, folder / "posed", clusters=3, pose=True)


def labels_in_training_work(device: torch.device, folder: Path) -> None:
    _assert_works(device, folder / "covariates", covariates="size")
    _assert_works(device, folder / "supervised", supervise="x")
    together = {"pose": True, "clusters": 2, "covariates": "size", "supervise": "x", "teacher_steps": 5}
    _assert_works(device, folder / "together", teacher=True, **together)


def pretrained_features_work(device: torch.device, folder: Path) -> None:
    run = _short_run(device, folder / "run", features=tiny_network(str(folder / "model")), steps=10)
    stored = torch.tensor(run.codes().to_numpy())
    assert_close(run.encode(run.open_data().images([0, 1]))[0], stored[:2], atol=1e-3, rtol=0)
    described, images = run.record.architecture.features[0], run.open_data().images(slice(64))
    here, exact = network_features(described, images, str(device)), Network(described)(images)
    assert (here - exact).norm() < 0.1 * exact.norm()


def lack_of_memory_is_survived(device: torch.device, folder: Path) -> None:
    data = load_data(discs().images(slice(None)), size=256)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2e9 / torch.cuda.mem_get_info(device)[1], device.index)
    try:
        _short_run(device, folder, data=data, batch_size=8192)
    except NoMemoryError as error:
        assert "GPU memory" in str(error) and _short_run(device, folder, data=data, batch_size=8).finished
    else:
        raise AssertionError("A batch of over 2 GB fitted into 2 GB.")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, device.index)


CHECKS = [
    images_on_the_device_are_the_same,
    optimised_layers_match_the_standard_ones,
    resuming_is_exact,
    cuda_graphs_change_nothing,
    own_networks_learn,
    scores_agree_with_the_cpu,
    every_method_works,
    pose_works,
    oblong_images_work,
    clusters_work,
    labels_in_training_work,
    pretrained_features_work,
    lack_of_memory_is_survived,
]


def passes(check: Callable[[torch.device, Path], None], device: torch.device) -> bool:
    "Run `check`, and print whether it passed."
    try:
        with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
            check(device, Path(folder))
    except Exception:
        print(f"FAILED {check.__name__}\n{traceback.format_exc()}")
        return False
    print(f"ok     {check.__name__}")
    return True


def main() -> None:
    "Run the checks and the benchmark. The exit status is 1 if a check fails."
    parser = argparse.ArgumentParser("python -m checks.cuda", description=main.__doc__)
    parser.add_argument("json", nargs="?", type=Path, help="a file to write the speeds to")
    asked, device = parser.parse_args(), pick_device("cuda")
    print(describe(hardware(device)))
    outcomes = [passes(check, device) for check in CHECKS]
    measured = measure_speed("sprites", "cuda", rounds=3, seconds=1)
    print(speed_table(measured).to_string(), *outlook(measured), sep="\n")
    if asked.json:
        write_json(asked.json, measured)
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
