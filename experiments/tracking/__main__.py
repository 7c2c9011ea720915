from experiments.console import run_app
from experiments.tracking.cli import app

if __name__ == "__main__":
    run_app(app)
