<!-- street.net.xml is made from this file and street.edg.xml; its header has the netconvert options. -->
<nodes>
    <node id="west" x="-200" y="0"/>
    <node id="stop" x="0" y="0" type="priority_stop"/>
    <node id="give-way" x="200" y="0" type="priority"/>
    <node id="lights" x="400" y="0" type="traffic_light"/>
    <node id="slip" x="620" y="0" type="priority"/>
    <node id="east" x="800" y="0"/>
    <node id="right-first" x="200" y="-160" type="right_before_left"/>
    <node id="n1" x="0" y="150"/>
    <node id="n2" x="200" y="150"/>
    <node id="n3" x="400" y="150"/>
    <node id="s1" x="0" y="-130"/>
    <node id="s2" x="200" y="-300"/>
    <node id="s3" x="400" y="-130"/>
    <node id="lane-west" x="60" y="-160"/>
    <node id="lane-east" x="340" y="-160"/>
    <node id="ramp" x="470" y="-70"/>
</nodes>
