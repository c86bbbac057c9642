<routes>
    <!-- Our assumptions. lcAssertive divides the gap that a driver needs; 1 is SUMO's cautious default. -->
    <vType id="car" lcAssertive="2.5" speedFactor="normc(0.95,0.12,0.6,1.3)"/>
    <vType id="lorry" vClass="truck" maxSpeed="24"/>
    <route id="through" edges="eastbound"/>
    <flow id="car" type="car" route="through" end="86400" period="exp(0.9)" departLane="random" departSpeed="avg"/>
    <flow id="lorry" type="lorry" route="through" end="86400" period="exp(0.1)" departLane="0" departSpeed="avg"/>
</routes>
