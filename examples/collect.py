"""Steps the model with Mesa's own tools, and plots how many vehicles drive automated as fog comes down."""

from mesa import DataCollector

from roadcast import Scenario, Simulation


def automated(model):
    return len(model.agents.select(lambda agent: agent.role == "vehicle" and agent.level >= 3))


scenario = Scenario.load("fog", {"duration": 40, "warmup": 0, "events.0.start": 10})
collector = DataCollector(model_reporters={"time_s": lambda model: model.clock.now, "automated": automated})
with Simulation(scenario) as model:
    while model.running:
        model.step()
        if model.clock.every(1.0):
            collector.collect(model)

table = collector.get_model_vars_dataframe()
table.plot(x="time_s", y="automated").figure.savefig("automated.png")
print(table.iloc[::5])
