from experiments.cli.console import run_app
from experiments.cli.evacuation import app

if __name__ == "__main__":
    run_app(app)
