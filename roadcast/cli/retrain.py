"""`roadcast retrain`."""

from roadcast.cli._shared import Out


def command(out: Out = None) -> None:
    """Train the models that ship with roadcast again, on simulated drivers."""
    from roadcast.agents.prediction.model import SHIPPED
    from roadcast.experiments.results import claim_folder, default_folder
    from roadcast.experiments.studies.lane_change.training import SHIPPED_MODELS, train

    folder = claim_folder(out or default_folder("models"))
    for name in SHIPPED_MODELS:
        train(name).save(folder / f"{name}.json")
        print(folder / f"{name}.json")
    print(f"Name one in decisions.cut_in.model or --model. Those that ship are in {SHIPPED}")
