from experiments.chase.cli import app
from experiments.console import run_app

if __name__ == "__main__":
    run_app(app)
