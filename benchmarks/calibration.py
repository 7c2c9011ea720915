"""How often beliefs hold the truth, when each target has its own parameters.

python -m benchmarks.calibration [PICTURE.png]
"""

import sys

from experiments.report.figures import ORANGE, save_figure, styled
from experiments.tracking import draw_calibration, simulate
from inference import score, track
from model import Between, Model
from model.chase.ring import ring_with_chords

TARGETS = 200
ROUNDS = 60


def main() -> None:
    unsure = Model(ring_with_chords(50, seed=1), stay=Between(0, 1), false_negative=Between(0, 0.6))
    guess = unsure.replace(stay=0.9, false_negative=0.05)
    logs = [simulate(unsure, ROUNDS, observer=False, seed=seed) for seed in range(TARGETS)]
    scores = {}
    for name, model in {"with priors": unsure, "one wrong guess": guess}.items():
        scores[name] = score([track(model, log) for log in logs], logs)
        half, most = scores[name].coverage.sel(level=[0.5, 0.9]).values
        print(
            f"{name}: log score {scores[name].log_score:.3f}; coverage {half:.1%} at 50%, {most:.1%} at 90%"
        )
    if sys.argv[1:]:
        figure = draw_calibration(scores["with priors"])
        with styled():
            axes = figure.axes[0]
            wrong = scores["one wrong guess"]
            lines = [
                axes.lines[1],
                *axes.plot([0, *wrong.level.values], [0, *wrong.coverage.values], color=ORANGE),
            ]
            axes.legend(lines, scores, loc="center right", bbox_to_anchor=(1, 0.2))
        save_figure(figure, sys.argv[1])


if __name__ == "__main__":
    main()
