<routes>
    <route id="road" edges="eastbound"/>
    <!-- Light traffic around John, whose beacons tell him that congestion is quite low. -->
    <flow id="ahead" route="road" begin="0" end="12" period="3" departLane="free" departPos="60" departSpeed="max"/>
    <vehicle id="john" route="road" depart="12" departSpeed="max" speedFactor="1"/>
    <flow id="behind" route="road" begin="15" end="40" period="4" departLane="free" departSpeed="max"/>
</routes>
