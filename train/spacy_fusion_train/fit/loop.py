"""The one training loop."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list
from peft.helpers import disable_input_dtype_casting
from torch.nn.attention import SDPBackend, sdpa_kernel

from spacy_fusion.errors import OptionError
from spacy_fusion_train.fit.batches import endless_batches
from spacy_fusion_train.fit.checkpoint import Checkpoint, Progress
from spacy_fusion_train.fit.recipe import Training
from spacy_fusion_train.fit.task import Task

logger = logging.getLogger(__name__)

_MAX_GRADIENT_NORM = 1.0


def make_accelerator(training: Training) -> Accelerator:
    on_cpu = training.device == "cpu"
    if not on_cpu and not torch.cuda.is_available():
        raise OptionError("This profile needs a CUDA device and none was found; use --profile cpu.")
    # Emulated bf16 is slower than fp32; native bf16 is over twice as fast.
    is_native = torch.cpu._is_avx512_bf16_supported() if on_cpu else torch.cuda.is_bf16_supported()
    use_bf16 = training.precision == "bf16" or (training.precision == "auto" and is_native)
    # A batch need not reach every weight, and the processes would wait for the gradients of the rest.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if use_bf16 else "no", kwargs_handlers=[sharing])


def train(
    task: Task[Any],
    training: Training,
    *,
    seed: int,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    keep_best: Callable[[Progress], None],
) -> Progress:
    """Train until the bound, from the checkpoint if there is one. `keep_best` runs at each new best."""
    task.model.to(accelerator.device)
    weights = [weight for weight in task.model.parameters() if weight.requires_grad]
    plain_optimizer = torch.optim.AdamW(
        _weight_groups(task.model, training), training.learning_rate, weight_decay=training.weight_decay
    )
    progress = checkpoint.restore(task.model, plain_optimizer)
    if progress.step:
        logger.info("Resuming after step %d.", progress.step)
    elif accelerator.is_main_process:
        checkpoint.save(task.model, plain_optimizer, progress)  # marks the folder as this run's
    model, optimizer = accelerator.prepare(task.model, plain_optimizer)

    processes = accelerator.num_processes
    all_batches = endless_batches([task.length(example) for example in task.train], training.batch_size, seed)
    batches = islice(all_batches, progress.step * processes, None)
    started = time.monotonic() - progress.seconds
    recent_losses = []
    while not _is_finished(progress, training):
        shares = list(islice(batches, processes))
        # Seeding each step makes dropout repeat after a resume with no generator state to store.
        torch.manual_seed((seed << 32) + progress.step * processes + accelerator.process_index)
        for group in optimizer.param_groups:
            group["lr"] = _learning_rate(progress, training) * group.get("rate_share", 1)
        model.train()
        batch = [task.train[index] for index in shares[accelerator.process_index]]
        with _quick_kernels(task.model, accelerator):
            loss = task.loss(model, batch, accelerator.device)
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(weights, _MAX_GRADIENT_NORM)
        optimizer.step()
        optimizer.zero_grad()

        recent_losses.append(loss.item())
        if not math.isfinite(recent_losses[-1]):
            raise OptionError(f"The loss diverged at step {progress.step + 1}; lower training.learning_rate.")
        progress.step += 1
        progress.examples_seen += sum(map(len, shares))
        # Every process must stop at the same step, so all go by the first one's clock.
        progress.seconds = broadcast_object_list([time.monotonic() - started])[0]
        if not accelerator.is_main_process:
            continue

        is_last = _is_finished(progress, training)
        if is_last or progress.step % training.validate_every == 0:
            validation_loss = _validate(task, training.batch_size, accelerator.device)
            logger.info("step %d: validation loss %.4f", progress.step, validation_loss)
            if validation_loss < progress.best_loss:
                progress.best_loss = validation_loss
                progress.best_step, progress.best_examples_seen = progress.step, progress.examples_seen
                keep_best(progress)
        if is_last or progress.step % training.checkpoint_every == 0:
            checkpoint.save(task.model, plain_optimizer, progress)
            logger.info(
                "step %d: loss %.4f, %d examples in %.1f min",
                progress.step,
                sum(recent_losses) / len(recent_losses),
                progress.examples_seen,
                progress.seconds / 60,
            )
            recent_losses.clear()
    return progress


@contextmanager
def _quick_kernels(model: torch.nn.Module, accelerator: Accelerator) -> Iterator[None]:
    """Saves about a third of a bf16 step on a CPU."""
    if accelerator.device.type != "cpu" or accelerator.mixed_precision != "bf16":
        yield
        return
    # The fused attention has a slow backward pass there, and LoRA casts its input up for autocast to cast it back.
    with sdpa_kernel(SDPBackend.MATH), disable_input_dtype_casting(model):
        yield


def _weight_groups(model: torch.nn.Module, training: Training) -> list[dict[str, Any]]:
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    if training.pretrained_learning_rate is None:
        return [{"params": list(weights.values())}]
    new = [weights.pop(name) for name in list(weights) if "writer" in name.split(".")]
    share = training.pretrained_learning_rate / training.learning_rate
    return [{"params": new}, {"params": list(weights.values()), "rate_share": share}]


def _is_finished(progress: Progress, training: Training) -> bool:
    out_of_steps = training.steps is not None and progress.step >= training.steps
    return out_of_steps or (training.minutes is not None and progress.seconds >= 60 * training.minutes)


def _learning_rate(progress: Progress, training: Training) -> float:
    """Linear warm-up and decay: by steps where they are set, since the clock does not repeat."""
    if training.steps is not None:
        done = (progress.step + 0.5) / training.steps
    else:
        done = progress.seconds / (60 * (training.minutes or math.inf))
    if done < training.warmup_share:
        return training.learning_rate * done / training.warmup_share
    return training.learning_rate * (1 - done) / (1 - training.warmup_share)


@torch.no_grad()
def _validate(task: Task[Any], batch_size: int, device: torch.device) -> float:
    task.model.eval()
    examples = sorted(task.validation, key=task.length)
    batches = [examples[start : start + batch_size] for start in range(0, len(examples), batch_size)]
    return sum(task.loss(task.model, batch, device).item() * len(batch) for batch in batches) / len(examples)
