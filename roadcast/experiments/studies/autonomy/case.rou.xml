<routes>
    <vType id="steady" speedFactor="1" speedDev="0"/>
    <route id="road" edges="eastbound"/>
    <!-- Traffic flows freely around John, so its beacons tell him that congestion is quite low. -->
    <flow id="ahead" type="steady" route="road" begin="0" end="11" period="2" departLane="free" departSpeed="max"/>
    <vehicle id="john" type="steady" route="road" depart="12.1" departLane="free" departSpeed="max"/>
    <flow id="behind" type="steady" route="road" begin="14" end="24" period="2" departLane="free" departSpeed="max"/>
</routes>
