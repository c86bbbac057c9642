<routes>
    <vType id="car" decel="3.5"/>
    <flow id="f0" type="car" from="west_stop" to="slip_east" period="exp(0.09)" departSpeed="max"/>
    <flow id="f1" type="car" from="east_slip" to="stop_west" period="exp(0.09)" departSpeed="max"/>
    <flow id="f2" type="car" from="s1_stop" to="stop_n1" period="exp(0.04)" departSpeed="max"/>
    <flow id="f3" type="car" from="n1_stop" to="stop_s1" period="exp(0.03)" departSpeed="max"/>
    <flow id="f4" type="car" from="n1_stop" to="lights_s3" period="exp(0.015)" departSpeed="max"/>
    <flow id="f5" type="car" from="s1_stop" to="stop_west" period="exp(0.015)" departSpeed="max"/>
    <flow id="f6" type="car" from="west_stop" to="stop_n1" period="exp(0.015)" departSpeed="max"/>
    <flow id="f7" type="car" from="n2_give-way" to="right-first_s2" period="exp(0.04)" departSpeed="max"/>
    <flow id="f8" type="car" from="s2_right-first" to="give-way_n2" period="exp(0.04)" departSpeed="max"/>
    <flow id="f9" type="car" from="lane-west_right-first" to="right-first_lane-east" period="exp(0.06)" departSpeed="max"/>
    <flow id="f10" type="car" from="lane-east_right-first" to="right-first_lane-west" period="exp(0.05)" departSpeed="max"/>
    <flow id="f11" type="car" from="n3_lights" to="lights_s3" period="exp(0.06)" departSpeed="max"/>
    <flow id="f12" type="car" from="s3_lights" to="lights_n3" period="exp(0.06)" departSpeed="max"/>
    <flow id="f13" type="car" from="s3_lights" to="give-way_n2" period="exp(0.015)" departSpeed="max"/>
    <flow id="f14" type="car" from="ramp_slip" to="slip_east" period="exp(0.05)" departSpeed="max"/>
</routes>
