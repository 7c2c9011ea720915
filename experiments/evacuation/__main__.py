from experiments.console import run_app
from experiments.evacuation.cli import app

if __name__ == "__main__":
    run_app(app)
