"""Each head beside the paper's formula, written one video and one class at a time."""

import math

import pytest
import torch
from mmaction.registry import MODELS
from toy import make_sample

import mmsuperevents.register  # noqa: F401
from mmsuperevents.ops import chunks
from mmsuperevents.structures import Packed

D, C = 6, 4
LENGTHS = [7, 1, 23, 2, 12]


def structure_filter(context, m, length):
    """Equation 2 for filter m: `[T, N]`."""
    t = torch.arange(length, device=context.centers.device)
    columns = []
    for x, gamma in zip(context.centers[m], context.widths[m]):
        center = (length - 1) * (x.tanh() + 1) / 2
        width = torch.exp(context.width_offset - 2 * gamma.tanh().abs())
        if context.width_fraction:
            width = width * length * context.width_fraction
        density = 1 / (math.pi * width * (1 + ((t - center) / width) ** 2))
        columns.append(density / density.sum())
    return torch.stack(columns, 1)


def attended(context, c, v):
    """Equations 4 and 5."""
    attention = context.attention[c].exp() / context.attention[c].exp().sum()
    return sum(
        a * structure_filter(context, m, len(v)).T @ v for m, a in enumerate(attention)
    )


def relative(context, c, v, t):
    padded = torch.nn.functional.pad(v, (0, 0, 3, 3))
    return attended(context, c, padded[t : t + 7])


def pyramid(context, c, v, t):
    n = len(v)
    return torch.stack(
        [
            v[math.floor(i * n / bins) : math.ceil((i + 1) * n / bins)].mean(0)
            for bins in (1, 2, 4)
            for i in range(bins)
        ]
    )


def shared(context, c, v, t):
    return attended(context, c, v)


CONTEXTS = {
    'none': (None, None),
    'max': (dict(type='GlobalMaxContext'), lambda _, c, v, t: v.max(0).values),
    'mean': (dict(type='GlobalMeanContext'), lambda _, c, v, t: v.mean(0)),
    'pyramid': (dict(type='TemporalPyramidContext'), pyramid),
    'per-class': (
        dict(type='PerClassSuperEventContext'),
        lambda context, c, v, t: structure_filter(context, c, len(v)).T @ v,
    ),
    'attention': (dict(type='SuperEventContext', num_filters=2), shared),
    'wide': (
        dict(
            type='SuperEventContext',
            num_filters=2,
            width_offset=1.5,
            width_fraction=0.1,
        ),
        shared,
    ),
    'relative': (
        dict(type='RelativeSuperEventContext', num_filters=2, seconds=3, rate=2),
        relative,
    ),
}
HEADS = {
    name: dict(type='PerFrameHead', context=context)
    for name, (context, _) in CONTEXTS.items()
}
HEADS['lstm'] = dict(type='LSTMHead', hidden_channels=3)
HEADS['two-stream'] = dict(type='TwoStreamHead', head=HEADS['attention'])


def concatenated(head, v, summarise):
    """Equation 6, before the sigmoid."""
    linear, context = head.classifier.linear, head.classifier.context
    if context is None:
        return v @ linear.weight.T + linear.bias
    logits = [
        torch.cat([linear.weight[c], context.weight[c].flatten()])
        @ torch.cat([v[t], summarise(context, c, v, t).flatten()])
        + linear.bias[c]
        for t in range(len(v))
        for c in range(C)
    ]
    return torch.stack(logits).view(len(v), C)


def recurrent(direction, v):
    lstm = direction.lstm
    hidden = cell = v.new_zeros(lstm.hidden_size)
    logits = {}
    for t in range(len(v))[:: -1 if direction.reverse else 1]:
        gates = lstm.weight_ih_l0 @ v[t] + lstm.weight_hh_l0 @ hidden
        i, f, g, o = (gates + lstm.bias_ih_l0 + lstm.bias_hh_l0).chunk(4)
        cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        logits[t] = direction.linear(hidden)
    return torch.stack([logits[t] for t in range(len(v))])


def formula(name, head, v):
    if name == 'lstm':
        return sum(recurrent(direction, v) for direction in head.directions)
    if name == 'two-stream':
        rgb = concatenated(head.streams[0], v[:, : D // 2], shared)
        return (rgb + concatenated(head.streams[1], v[:, D // 2 :], shared)) / 2
    return concatenated(head, v, CONTEXTS[name][1])


def build(config, device='cpu'):
    torch.manual_seed(0)
    head = MODELS.build(dict(config, in_channels=D, num_classes=C))
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return head.to(device).eval()


def assert_close(found, wanted):
    torch.testing.assert_close(found, wanted, atol=2e-4, rtol=2e-4)


@pytest.fixture(autouse=True)
def exact_cuda(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, 'enabled', False)


@pytest.mark.parametrize('lengths', [LENGTHS, [9], [1]], ids=str)
@pytest.mark.parametrize('name', HEADS)
def test_values_and_gradients_equal_the_formula(name, lengths, device):
    head = build(HEADS[name], device)
    videos = [torch.randn(n, D, device=device, requires_grad=True) for n in lengths]
    found = head(Packed.from_list(videos)).values
    wanted = torch.cat([formula(name, head, video) for video in videos])
    assert_close(found, wanted)
    leaves, upstream = [*head.parameters(), *videos], torch.randn_like(found)
    assert_close(
        torch.autograd.grad(found, leaves, upstream),
        torch.autograd.grad(wanted, leaves, upstream),
    )


@pytest.mark.parametrize('name', HEADS)
@torch.no_grad()
def test_a_video_scores_the_same_alone_in_a_batch_and_in_chunks(name, monkeypatch):
    head = build(HEADS[name])
    videos = [torch.randn(n, D).half() for n in [*LENGTHS, 70]]
    together = head(Packed.from_list([video.float() for video in videos])).unbind()
    monkeypatch.setattr(chunks, 'CPU_CHUNK', 5 * 256)
    for video, wanted in zip(videos, together):
        assert_close(head(Packed.from_list([video])).values, wanted)


def test_the_loss_is_cross_entropy_over_annotated_steps():
    samples = [
        make_sample(4, [[0, 2], [1, 3], [3.1, 3.2]], [0, 1, 3]),
        make_sample(3, [[0, 3]], [2], ignored=[[1, 2]]),
    ]
    labels = torch.zeros(7, C)
    labels[0:2, 0] = labels[1:3, 1] = labels[3, 3] = labels[4:, 2] = 1
    logits = (torch.randn(7, C, dtype=torch.float64) * 5).requires_grad_()
    found = build(HEADS['none']).loss(Packed(logits, (0, 4, 7)), samples)['loss_cls']
    p = logits.sigmoid()
    wanted = -(labels * p.log() + (1 - labels) * (1 - p).log())[
        [0, 1, 2, 3, 4, 6]
    ].mean()
    assert_close(found.double(), wanted)
    assert_close(
        torch.autograd.grad(found, logits), torch.autograd.grad(wanted, logits)
    )


def test_streams_train_apart_unless_joint():
    x, samples = Packed(torch.randn(9, D), (0, 9)), [make_sample(9, [[2, 5]], [1])]
    head = build(HEADS['two-stream'])
    alone = head.streams[1].forward_loss(x.with_values(x.values[:, D // 2 :]), samples)
    assert_close(head.forward_loss(x, samples)['loss_cls_flow'], alone['loss_cls'])
    head.joint = True
    assert_close(head.forward_loss(x, samples), head.streams[0].loss(head(x), samples))


@pytest.mark.parametrize('name', HEADS)
def test_training_under_autocast_gives_float32_losses_near_the_exact_ones(name, device):
    head = build(HEADS[name], device)
    x = Packed.from_list([torch.randn(n, D, device=device) for n in LENGTHS])
    samples = [make_sample(n, [[0, 1]], [1]) for n in LENGTHS]
    wanted = sum(head.forward_loss(x, samples).values())
    with torch.autocast(device.type):
        found = sum(head.forward_loss(x, samples).values())
    found.backward()
    torch.testing.assert_close(found, wanted, atol=0, rtol=0.03)
    assert all(parameter.grad.isfinite().all() for parameter in head.parameters())


def test_the_relative_window_is_stored_with_the_weights():
    trained = build(dict(HEADS['relative']))
    context = dict(CONTEXTS['relative'][0], rate=30)
    other = build(dict(HEADS['relative'], context=context))
    other.load_state_dict(trained.state_dict())
    x = Packed(torch.randn(20, D), (0, 20))
    assert_close(other(x).values, trained(x).values)


def test_training_on_wide_features_computes_what_inference_does():
    """Training has its own layout of products, and wide features their own pooling."""
    config = dict(HEADS['attention'], dropout=0, in_channels=64, num_classes=C)
    head = MODELS.build(config)
    torch.nn.init.normal_(head.classifier.context.weight)
    videos = [torch.randn(n, 64) for n in LENGTHS]
    found = head.train()(Packed.from_list(videos)).values
    assert_close(found, torch.cat([concatenated(head, v, shared) for v in videos]))
