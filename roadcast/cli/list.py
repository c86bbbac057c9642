"""`roadcast list`."""

from roadcast.experiments.catalogue import built_in_scenarios, studies


def command() -> None:
    """List the built-in scenarios and studies."""
    import yaml

    print("Scenarios, for `roadcast run`:")
    for name, path in built_in_scenarios().items():
        print(f"  {name:<16}{yaml.safe_load(path.read_bytes()).get('description', '').partition('. ')[0].rstrip('.')}.")
    print("\nStudies, for `roadcast study`:")
    for name, description in studies().items():
        print(f"  {name:<16}{description}")
