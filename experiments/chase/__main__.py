from experiments.cli.chase import app
from experiments.cli.console import run_app

if __name__ == "__main__":
    run_app(app)
