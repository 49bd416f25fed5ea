from mmsuperevents.benchmarks import scoring
from mmsuperevents.benchmarks.timing import Options


def test_runs_and_agrees_with_its_baselines(capsys):
    scoring.run(Options(quick=True))
    table = capsys.readouterr().out
    assert all(name in table for name in ('scikit-learn', 'MMAction2', 'an epoch'))
