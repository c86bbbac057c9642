<?xml version="1.0" encoding="UTF-8"?>

<!-- generated on 2027-01-02T15:24:04.820899+00:00 by Eclipse SUMO netconvert 1.28.0
<netconvertConfiguration xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/netconvertConfiguration.xsd">

    <input>
        <node-files value="street.nod.xml"/>
        <edge-files value="street.edg.xml"/>
    </input>

    <output>
        <output-file value="street.net.xml"/>
    </output>

    <processing>
        <offset.disable-normalization value="true"/>
    </processing>

    <tls_building>
        <tls.cycle.time value="50"/>
    </tls_building>

    <junctions>
        <no-turnarounds value="true"/>
    </junctions>

</netconvertConfiguration>
-->

<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">

    <location netOffset="0.00,0.00" convBoundary="-200.00,-300.00,800.00,150.00" origBoundary="-200.00,-300.00,800.00,150.00" projParameter="!"/>

    <edge id=":give-way_0" function="internal">
        <lane id=":give-way_0_0" index="0" speed="6.51" length="9.03" shape="198.40,7.20 198.05,4.75 197.00,3.00 195.25,1.95 192.80,1.60"/>
    </edge>
    <edge id=":give-way_1" function="internal">
        <lane id=":give-way_1_0" index="0" speed="9.72" length="14.40" shape="198.40,7.20 198.40,-7.20"/>
    </edge>
    <edge id=":give-way_2" function="internal">
        <lane id=":give-way_2_0" index="0" speed="8.00" length="14.19" shape="198.40,7.20 198.95,3.35 200.60,0.60 203.35,-1.05 207.20,-1.60"/>
    </edge>
    <edge id=":give-way_3" function="internal">
        <lane id=":give-way_3_0" index="0" speed="6.51" length="9.03" shape="207.20,1.60 204.75,1.95 203.00,3.00 201.95,4.75 201.60,7.20"/>
    </edge>
    <edge id=":give-way_4" function="internal">
        <lane id=":give-way_4_0" index="0" speed="13.89" length="14.40" shape="207.20,1.60 192.80,1.60"/>
    </edge>
    <edge id=":give-way_5" function="internal">
        <lane id=":give-way_5_0" index="0" speed="8.00" length="4.07" shape="207.20,1.60 203.35,1.05 203.20,0.96"/>
    </edge>
    <edge id=":give-way_12" function="internal">
        <lane id=":give-way_12_0" index="0" speed="8.00" length="10.13" shape="203.20,0.96 200.60,-0.60 198.95,-3.35 198.40,-7.20"/>
    </edge>
    <edge id=":give-way_6" function="internal">
        <lane id=":give-way_6_0" index="0" speed="6.51" length="9.03" shape="201.60,-7.20 201.95,-4.75 203.00,-3.00 204.75,-1.95 207.20,-1.60"/>
    </edge>
    <edge id=":give-way_7" function="internal">
        <lane id=":give-way_7_0" index="0" speed="9.72" length="14.40" shape="201.60,-7.20 201.60,7.20"/>
    </edge>
    <edge id=":give-way_8" function="internal">
        <lane id=":give-way_8_0" index="0" speed="8.00" length="14.19" shape="201.60,-7.20 201.05,-3.35 199.40,-0.60 196.65,1.05 192.80,1.60"/>
    </edge>
    <edge id=":give-way_9" function="internal">
        <lane id=":give-way_9_0" index="0" speed="6.51" length="9.03" shape="192.80,-1.60 195.25,-1.95 197.00,-3.00 198.05,-4.75 198.40,-7.20"/>
    </edge>
    <edge id=":give-way_10" function="internal">
        <lane id=":give-way_10_0" index="0" speed="13.89" length="14.40" shape="192.80,-1.60 207.20,-1.60"/>
    </edge>
    <edge id=":give-way_11" function="internal">
        <lane id=":give-way_11_0" index="0" speed="8.00" length="4.07" shape="192.80,-1.60 196.65,-1.05 196.80,-0.96"/>
    </edge>
    <edge id=":give-way_13" function="internal">
        <lane id=":give-way_13_0" index="0" speed="8.00" length="10.13" shape="196.80,-0.96 199.40,0.60 201.05,3.35 201.60,7.20"/>
    </edge>
    <edge id=":lights_0" function="internal">
        <lane id=":lights_0_0" index="0" speed="6.51" length="9.03" shape="398.40,7.20 398.05,4.75 397.00,3.00 395.25,1.95 392.80,1.60"/>
    </edge>
    <edge id=":lights_1" function="internal">
        <lane id=":lights_1_0" index="0" speed="13.89" length="14.40" shape="398.40,7.20 398.40,-7.20"/>
    </edge>
    <edge id=":lights_2" function="internal">
        <lane id=":lights_2_0" index="0" speed="8.00" length="4.07" shape="398.40,7.20 398.95,3.35 399.04,3.20"/>
    </edge>
    <edge id=":lights_12" function="internal">
        <lane id=":lights_12_0" index="0" speed="8.00" length="10.13" shape="399.04,3.20 400.60,0.60 403.35,-1.05 407.20,-1.60"/>
    </edge>
    <edge id=":lights_3" function="internal">
        <lane id=":lights_3_0" index="0" speed="6.51" length="9.03" shape="407.20,1.60 404.75,1.95 403.00,3.00 401.95,4.75 401.60,7.20"/>
    </edge>
    <edge id=":lights_4" function="internal">
        <lane id=":lights_4_0" index="0" speed="13.89" length="14.40" shape="407.20,1.60 392.80,1.60"/>
    </edge>
    <edge id=":lights_5" function="internal">
        <lane id=":lights_5_0" index="0" speed="8.00" length="4.07" shape="407.20,1.60 403.35,1.05 403.20,0.96"/>
    </edge>
    <edge id=":lights_13" function="internal">
        <lane id=":lights_13_0" index="0" speed="8.00" length="10.13" shape="403.20,0.96 400.60,-0.60 398.95,-3.35 398.40,-7.20"/>
    </edge>
    <edge id=":lights_6" function="internal">
        <lane id=":lights_6_0" index="0" speed="6.51" length="9.03" shape="401.60,-7.20 401.95,-4.75 403.00,-3.00 404.75,-1.95 407.20,-1.60"/>
    </edge>
    <edge id=":lights_7" function="internal">
        <lane id=":lights_7_0" index="0" speed="13.89" length="14.40" shape="401.60,-7.20 401.60,7.20"/>
    </edge>
    <edge id=":lights_8" function="internal">
        <lane id=":lights_8_0" index="0" speed="8.00" length="4.07" shape="401.60,-7.20 401.05,-3.35 400.96,-3.20"/>
    </edge>
    <edge id=":lights_14" function="internal">
        <lane id=":lights_14_0" index="0" speed="8.00" length="10.13" shape="400.96,-3.20 399.40,-0.60 396.65,1.05 392.80,1.60"/>
    </edge>
    <edge id=":lights_9" function="internal">
        <lane id=":lights_9_0" index="0" speed="6.51" length="9.03" shape="392.80,-1.60 395.25,-1.95 397.00,-3.00 398.05,-4.75 398.40,-7.20"/>
    </edge>
    <edge id=":lights_10" function="internal">
        <lane id=":lights_10_0" index="0" speed="13.89" length="14.40" shape="392.80,-1.60 407.20,-1.60"/>
    </edge>
    <edge id=":lights_11" function="internal">
        <lane id=":lights_11_0" index="0" speed="8.00" length="4.07" shape="392.80,-1.60 396.65,-1.05 396.80,-0.96"/>
    </edge>
    <edge id=":lights_15" function="internal">
        <lane id=":lights_15_0" index="0" speed="8.00" length="10.13" shape="396.80,-0.96 399.40,0.60 401.05,3.35 401.60,7.20"/>
    </edge>
    <edge id=":right-first_0" function="internal">
        <lane id=":right-first_0_0" index="0" speed="6.51" length="9.03" shape="198.40,-152.80 198.05,-155.25 197.00,-157.00 195.25,-158.05 192.80,-158.40"/>
    </edge>
    <edge id=":right-first_1" function="internal">
        <lane id=":right-first_1_0" index="0" speed="8.33" length="14.40" shape="198.40,-152.80 198.40,-167.20"/>
    </edge>
    <edge id=":right-first_2" function="internal">
        <lane id=":right-first_2_0" index="0" speed="8.00" length="14.19" shape="198.40,-152.80 198.95,-156.65 200.60,-159.40 203.35,-161.05 207.20,-161.60"/>
    </edge>
    <edge id=":right-first_3" function="internal">
        <lane id=":right-first_3_0" index="0" speed="6.51" length="9.03" shape="207.20,-158.40 204.75,-158.05 203.00,-157.00 201.95,-155.25 201.60,-152.80"/>
    </edge>
    <edge id=":right-first_4" function="internal">
        <lane id=":right-first_4_0" index="0" speed="8.33" length="14.40" shape="207.20,-158.40 192.80,-158.40"/>
    </edge>
    <edge id=":right-first_5" function="internal">
        <lane id=":right-first_5_0" index="0" speed="8.00" length="14.19" shape="207.20,-158.40 203.35,-158.95 200.60,-160.60 198.95,-163.35 198.40,-167.20"/>
    </edge>
    <edge id=":right-first_6" function="internal">
        <lane id=":right-first_6_0" index="0" speed="6.51" length="9.03" shape="201.60,-167.20 201.95,-164.75 203.00,-163.00 204.75,-161.95 207.20,-161.60"/>
    </edge>
    <edge id=":right-first_7" function="internal">
        <lane id=":right-first_7_0" index="0" speed="8.33" length="14.40" shape="201.60,-167.20 201.60,-152.80"/>
    </edge>
    <edge id=":right-first_8" function="internal">
        <lane id=":right-first_8_0" index="0" speed="8.00" length="14.19" shape="201.60,-167.20 201.05,-163.35 199.40,-160.60 196.65,-158.95 192.80,-158.40"/>
    </edge>
    <edge id=":right-first_9" function="internal">
        <lane id=":right-first_9_0" index="0" speed="6.51" length="9.03" shape="192.80,-161.60 195.25,-161.95 197.00,-163.00 198.05,-164.75 198.40,-167.20"/>
    </edge>
    <edge id=":right-first_10" function="internal">
        <lane id=":right-first_10_0" index="0" speed="8.33" length="14.40" shape="192.80,-161.60 207.20,-161.60"/>
    </edge>
    <edge id=":right-first_11" function="internal">
        <lane id=":right-first_11_0" index="0" speed="8.00" length="14.19" shape="192.80,-161.60 196.65,-161.05 199.40,-159.40 201.05,-156.65 201.60,-152.80"/>
    </edge>
    <edge id=":slip_0" function="internal">
        <lane id=":slip_0_0" index="0" speed="13.89" length="10.57" shape="622.21,1.60 611.64,1.60"/>
    </edge>
    <edge id=":slip_1" function="internal">
        <lane id=":slip_1_0" index="0" speed="13.89" length="10.59" shape="612.46,-5.28 615.19,-3.82 617.16,-2.65 619.21,-1.88 622.21,-1.60"/>
    </edge>
    <edge id=":slip_2" function="internal">
        <lane id=":slip_2_0" index="0" speed="6.59" length="17.36" shape="612.46,-5.28 617.94,-2.27 619.63,-0.12 617.53,1.17 611.64,1.60"/>
    </edge>
    <edge id=":slip_3" function="internal">
        <lane id=":slip_3_0" index="0" speed="13.89" length="10.57" shape="611.64,-1.60 622.21,-1.60"/>
    </edge>
    <edge id=":stop_0" function="internal">
        <lane id=":stop_0_0" index="0" speed="6.51" length="9.03" shape="-1.60,7.20 -1.95,4.75 -3.00,3.00 -4.75,1.95 -7.20,1.60"/>
    </edge>
    <edge id=":stop_1" function="internal">
        <lane id=":stop_1_0" index="0" speed="11.11" length="14.40" shape="-1.60,7.20 -1.60,-7.20"/>
    </edge>
    <edge id=":stop_2" function="internal">
        <lane id=":stop_2_0" index="0" speed="8.00" length="14.19" shape="-1.60,7.20 -1.05,3.35 0.60,0.60 3.35,-1.05 7.20,-1.60"/>
    </edge>
    <edge id=":stop_3" function="internal">
        <lane id=":stop_3_0" index="0" speed="6.51" length="9.03" shape="7.20,1.60 4.75,1.95 3.00,3.00 1.95,4.75 1.60,7.20"/>
    </edge>
    <edge id=":stop_4" function="internal">
        <lane id=":stop_4_0" index="0" speed="13.89" length="14.40" shape="7.20,1.60 -7.20,1.60"/>
    </edge>
    <edge id=":stop_5" function="internal">
        <lane id=":stop_5_0" index="0" speed="8.00" length="4.07" shape="7.20,1.60 3.35,1.05 3.20,0.96"/>
    </edge>
    <edge id=":stop_12" function="internal">
        <lane id=":stop_12_0" index="0" speed="8.00" length="10.13" shape="3.20,0.96 0.60,-0.60 -1.05,-3.35 -1.60,-7.20"/>
    </edge>
    <edge id=":stop_6" function="internal">
        <lane id=":stop_6_0" index="0" speed="6.51" length="9.03" shape="1.60,-7.20 1.95,-4.75 3.00,-3.00 4.75,-1.95 7.20,-1.60"/>
    </edge>
    <edge id=":stop_7" function="internal">
        <lane id=":stop_7_0" index="0" speed="11.11" length="14.40" shape="1.60,-7.20 1.60,7.20"/>
    </edge>
    <edge id=":stop_8" function="internal">
        <lane id=":stop_8_0" index="0" speed="8.00" length="14.19" shape="1.60,-7.20 1.05,-3.35 -0.60,-0.60 -3.35,1.05 -7.20,1.60"/>
    </edge>
    <edge id=":stop_9" function="internal">
        <lane id=":stop_9_0" index="0" speed="6.51" length="9.03" shape="-7.20,-1.60 -4.75,-1.95 -3.00,-3.00 -1.95,-4.75 -1.60,-7.20"/>
    </edge>
    <edge id=":stop_10" function="internal">
        <lane id=":stop_10_0" index="0" speed="13.89" length="14.40" shape="-7.20,-1.60 7.20,-1.60"/>
    </edge>
    <edge id=":stop_11" function="internal">
        <lane id=":stop_11_0" index="0" speed="8.00" length="4.07" shape="-7.20,-1.60 -3.35,-1.05 -3.20,-0.96"/>
    </edge>
    <edge id=":stop_13" function="internal">
        <lane id=":stop_13_0" index="0" speed="8.00" length="10.13" shape="-3.20,-0.96 -0.60,0.60 1.05,3.35 1.60,7.20"/>
    </edge>

    <edge id="east_slip" from="east" to="slip" priority="2">
        <lane id="east_slip_0" index="0" speed="13.89" length="177.79" shape="800.00,1.60 622.21,1.60"/>
    </edge>
    <edge id="give-way_lights" from="give-way" to="lights" priority="2">
        <lane id="give-way_lights_0" index="0" speed="13.89" length="185.60" shape="207.20,-1.60 392.80,-1.60"/>
    </edge>
    <edge id="give-way_n2" from="give-way" to="n2" priority="1">
        <lane id="give-way_n2_0" index="0" speed="11.11" length="142.80" shape="201.60,7.20 201.60,150.00"/>
    </edge>
    <edge id="give-way_right-first" from="give-way" to="right-first" priority="1">
        <lane id="give-way_right-first_0" index="0" speed="8.33" length="145.60" shape="198.40,-7.20 198.40,-152.80"/>
    </edge>
    <edge id="give-way_stop" from="give-way" to="stop" priority="2">
        <lane id="give-way_stop_0" index="0" speed="13.89" length="185.60" shape="192.80,1.60 7.20,1.60"/>
    </edge>
    <edge id="lane-east_right-first" from="lane-east" to="right-first" priority="1">
        <lane id="lane-east_right-first_0" index="0" speed="8.33" length="132.80" shape="340.00,-158.40 207.20,-158.40"/>
    </edge>
    <edge id="lane-west_right-first" from="lane-west" to="right-first" priority="1">
        <lane id="lane-west_right-first_0" index="0" speed="8.33" length="132.80" shape="60.00,-161.60 192.80,-161.60"/>
    </edge>
    <edge id="lights_give-way" from="lights" to="give-way" priority="2">
        <lane id="lights_give-way_0" index="0" speed="13.89" length="185.60" shape="392.80,1.60 207.20,1.60"/>
    </edge>
    <edge id="lights_n3" from="lights" to="n3" priority="1">
        <lane id="lights_n3_0" index="0" speed="13.89" length="142.80" shape="401.60,7.20 401.60,150.00"/>
    </edge>
    <edge id="lights_s3" from="lights" to="s3" priority="1">
        <lane id="lights_s3_0" index="0" speed="13.89" length="122.80" shape="398.40,-7.20 398.40,-130.00"/>
    </edge>
    <edge id="lights_slip" from="lights" to="slip" priority="2">
        <lane id="lights_slip_0" index="0" speed="13.89" length="204.44" shape="407.20,-1.60 611.64,-1.60"/>
    </edge>
    <edge id="n1_stop" from="n1" to="stop" priority="1">
        <lane id="n1_stop_0" index="0" speed="11.11" length="142.80" shape="-1.60,150.00 -1.60,7.20"/>
    </edge>
    <edge id="n2_give-way" from="n2" to="give-way" priority="1">
        <lane id="n2_give-way_0" index="0" speed="11.11" length="142.80" shape="198.40,150.00 198.40,7.20"/>
    </edge>
    <edge id="n3_lights" from="n3" to="lights" priority="1">
        <lane id="n3_lights_0" index="0" speed="13.89" length="142.80" shape="398.40,150.00 398.40,7.20"/>
    </edge>
    <edge id="ramp_slip" from="ramp" to="slip" priority="1">
        <lane id="ramp_slip_0" index="0" speed="13.89" length="156.46" shape="470.68,-71.45 612.46,-5.28"/>
    </edge>
    <edge id="right-first_give-way" from="right-first" to="give-way" priority="1">
        <lane id="right-first_give-way_0" index="0" speed="8.33" length="145.60" shape="201.60,-152.80 201.60,-7.20"/>
    </edge>
    <edge id="right-first_lane-east" from="right-first" to="lane-east" priority="1">
        <lane id="right-first_lane-east_0" index="0" speed="8.33" length="132.80" shape="207.20,-161.60 340.00,-161.60"/>
    </edge>
    <edge id="right-first_lane-west" from="right-first" to="lane-west" priority="1">
        <lane id="right-first_lane-west_0" index="0" speed="8.33" length="132.80" shape="192.80,-158.40 60.00,-158.40"/>
    </edge>
    <edge id="right-first_s2" from="right-first" to="s2" priority="1">
        <lane id="right-first_s2_0" index="0" speed="8.33" length="132.80" shape="198.40,-167.20 198.40,-300.00"/>
    </edge>
    <edge id="s1_stop" from="s1" to="stop" priority="1">
        <lane id="s1_stop_0" index="0" speed="11.11" length="122.80" shape="1.60,-130.00 1.60,-7.20"/>
    </edge>
    <edge id="s2_right-first" from="s2" to="right-first" priority="1">
        <lane id="s2_right-first_0" index="0" speed="8.33" length="132.80" shape="201.60,-300.00 201.60,-167.20"/>
    </edge>
    <edge id="s3_lights" from="s3" to="lights" priority="1">
        <lane id="s3_lights_0" index="0" speed="13.89" length="122.80" shape="401.60,-130.00 401.60,-7.20"/>
    </edge>
    <edge id="slip_east" from="slip" to="east" priority="2">
        <lane id="slip_east_0" index="0" speed="13.89" length="177.79" shape="622.21,-1.60 800.00,-1.60"/>
    </edge>
    <edge id="slip_lights" from="slip" to="lights" priority="2">
        <lane id="slip_lights_0" index="0" speed="13.89" length="204.44" shape="611.64,1.60 407.20,1.60"/>
    </edge>
    <edge id="stop_give-way" from="stop" to="give-way" priority="2">
        <lane id="stop_give-way_0" index="0" speed="13.89" length="185.60" shape="7.20,-1.60 192.80,-1.60"/>
    </edge>
    <edge id="stop_n1" from="stop" to="n1" priority="1">
        <lane id="stop_n1_0" index="0" speed="11.11" length="142.80" shape="1.60,7.20 1.60,150.00"/>
    </edge>
    <edge id="stop_s1" from="stop" to="s1" priority="1">
        <lane id="stop_s1_0" index="0" speed="11.11" length="122.80" shape="-1.60,-7.20 -1.60,-130.00"/>
    </edge>
    <edge id="stop_west" from="stop" to="west" priority="2">
        <lane id="stop_west_0" index="0" speed="13.89" length="192.80" shape="-7.20,1.60 -200.00,1.60"/>
    </edge>
    <edge id="west_stop" from="west" to="stop" priority="2">
        <lane id="west_stop_0" index="0" speed="13.89" length="192.80" shape="-200.00,-1.60 -7.20,-1.60"/>
    </edge>

    <tlLogic id="lights" type="static" programID="0" offset="0">
        <phase duration="22" state="rrrGGgrrrGGg"/>
        <phase duration="3"  state="rrryyyrrryyy"/>
        <phase duration="22" state="GGgrrrGGgrrr"/>
        <phase duration="3"  state="yyyrrryyyrrr"/>
    </tlLogic>

    <junction id="east" type="dead_end" x="800.00" y="0.00" incLanes="slip_east_0" intLanes="" shape="800.00,0.00 800.00,-3.20 800.00,0.00"/>
    <junction id="give-way" type="priority" x="200.00" y="0.00" incLanes="n2_give-way_0 lights_give-way_0 right-first_give-way_0 stop_give-way_0" intLanes=":give-way_0_0 :give-way_1_0 :give-way_2_0 :give-way_3_0 :give-way_4_0 :give-way_12_0 :give-way_6_0 :give-way_7_0 :give-way_8_0 :give-way_9_0 :give-way_10_0 :give-way_13_0" shape="196.80,7.20 203.20,7.20 203.64,4.98 204.20,4.20 204.98,3.64 205.98,3.31 207.20,3.20 207.20,-3.20 204.98,-3.64 204.20,-4.20 203.64,-4.98 203.31,-5.98 203.20,-7.20 196.80,-7.20 196.36,-4.98 195.80,-4.20 195.02,-3.64 194.02,-3.31 192.80,-3.20 192.80,3.20 195.02,3.64 195.80,4.20 196.36,4.98 196.69,5.98">
        <request index="0"  response="000000010000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000110000" foes="111100110000" cont="0"/>
        <request index="2"  response="110111110000" foes="110111110000" cont="0"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000000000000" foes="100110000111" cont="0"/>
        <request index="5"  response="111000000000" foes="111110000110" cont="1"/>
        <request index="6"  response="010000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="110000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="110000110011" foes="110000110111" cont="0"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000000000000" foes="000111100110" cont="0"/>
        <request index="11" response="000000011000" foes="000110111110" cont="1"/>
    </junction>
    <junction id="lane-east" type="dead_end" x="340.00" y="-160.00" incLanes="right-first_lane-east_0" intLanes="" shape="340.00,-160.00 340.00,-163.20 340.00,-160.00"/>
    <junction id="lane-west" type="dead_end" x="60.00" y="-160.00" incLanes="right-first_lane-west_0" intLanes="" shape="60.00,-160.00 60.00,-156.80 60.00,-160.00"/>
    <junction id="lights" type="traffic_light" x="400.00" y="0.00" incLanes="n3_lights_0 slip_lights_0 s3_lights_0 give-way_lights_0" intLanes=":lights_0_0 :lights_1_0 :lights_12_0 :lights_3_0 :lights_4_0 :lights_13_0 :lights_6_0 :lights_7_0 :lights_14_0 :lights_9_0 :lights_10_0 :lights_15_0" shape="396.80,7.20 403.20,7.20 403.64,4.98 404.20,4.20 404.98,3.64 405.98,3.31 407.20,3.20 407.20,-3.20 404.98,-3.64 404.20,-4.20 403.64,-4.98 403.31,-5.98 403.20,-7.20 396.80,-7.20 396.36,-4.98 395.80,-4.20 395.02,-3.64 394.02,-3.31 392.80,-3.20 392.80,3.20 395.02,3.64 395.80,4.20 396.36,4.98 396.69,5.98">
        <request index="0"  response="000000010000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000110000" foes="111100110000" cont="0"/>
        <request index="2"  response="110111110000" foes="110111110000" cont="1"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000100000100" foes="100110000111" cont="0"/>
        <request index="5"  response="011100000100" foes="111110000110" cont="1"/>
        <request index="6"  response="010000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="110000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="110000110011" foes="110000110111" cont="1"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000100000100" foes="000111100110" cont="0"/>
        <request index="11" response="000100111100" foes="000110111110" cont="1"/>
    </junction>
    <junction id="n1" type="dead_end" x="0.00" y="150.00" incLanes="stop_n1_0" intLanes="" shape="0.00,150.00 3.20,150.00 0.00,150.00"/>
    <junction id="n2" type="dead_end" x="200.00" y="150.00" incLanes="give-way_n2_0" intLanes="" shape="200.00,150.00 203.20,150.00 200.00,150.00"/>
    <junction id="n3" type="dead_end" x="400.00" y="150.00" incLanes="lights_n3_0" intLanes="" shape="400.00,150.00 403.20,150.00 400.00,150.00"/>
    <junction id="ramp" type="dead_end" x="470.00" y="-70.00" incLanes="" intLanes="" shape="470.00,-70.00 471.35,-72.90"/>
    <junction id="right-first" type="right_before_left" x="200.00" y="-160.00" incLanes="give-way_right-first_0 lane-east_right-first_0 s2_right-first_0 lane-west_right-first_0" intLanes=":right-first_0_0 :right-first_1_0 :right-first_2_0 :right-first_3_0 :right-first_4_0 :right-first_5_0 :right-first_6_0 :right-first_7_0 :right-first_8_0 :right-first_9_0 :right-first_10_0 :right-first_11_0" shape="196.80,-152.80 203.20,-152.80 203.64,-155.02 204.20,-155.80 204.98,-156.36 205.98,-156.69 207.20,-156.80 207.20,-163.20 204.98,-163.64 204.20,-164.20 203.64,-164.98 203.31,-165.98 203.20,-167.20 196.80,-167.20 196.36,-164.98 195.80,-164.20 195.02,-163.64 194.02,-163.31 192.80,-163.20 192.80,-156.80 195.02,-156.36 195.80,-155.80 196.36,-155.02 196.69,-154.02">
        <request index="0"  response="000000000000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000000000" foes="111100110000" cont="0"/>
        <request index="2"  response="110111000000" foes="110111110000" cont="0"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000000000111" foes="100110000111" cont="0"/>
        <request index="5"  response="111000000110" foes="111110000110" cont="0"/>
        <request index="6"  response="000000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="000000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="000000110011" foes="110000110111" cont="0"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000111000000" foes="000111100110" cont="0"/>
        <request index="11" response="000110011000" foes="000110111110" cont="0"/>
    </junction>
    <junction id="s1" type="dead_end" x="0.00" y="-130.00" incLanes="stop_s1_0" intLanes="" shape="0.00,-130.00 -3.20,-130.00 0.00,-130.00"/>
    <junction id="s2" type="dead_end" x="200.00" y="-300.00" incLanes="right-first_s2_0" intLanes="" shape="200.00,-300.00 196.80,-300.00 200.00,-300.00"/>
    <junction id="s3" type="dead_end" x="400.00" y="-130.00" incLanes="lights_s3_0" intLanes="" shape="400.00,-130.00 396.80,-130.00 400.00,-130.00"/>
    <junction id="slip" type="priority" x="620.00" y="0.00" incLanes="east_slip_0 ramp_slip_0 lights_slip_0" intLanes=":slip_0_0 :slip_1_0 :slip_2_0 :slip_3_0" shape="622.21,3.20 622.21,-3.20 620.15,-3.32 618.67,-3.66 617.50,-4.19 615.00,-5.76 613.14,-6.73 611.78,-3.83 611.64,-3.20 611.64,3.20">
        <request index="0" response="0000" foes="0100" cont="0"/>
        <request index="1" response="1000" foes="1000" cont="0"/>
        <request index="2" response="1001" foes="1001" cont="0"/>
        <request index="3" response="0000" foes="0110" cont="0"/>
    </junction>
    <junction id="stop" type="priority_stop" x="0.00" y="0.00" incLanes="n1_stop_0 give-way_stop_0 s1_stop_0 west_stop_0" intLanes=":stop_0_0 :stop_1_0 :stop_2_0 :stop_3_0 :stop_4_0 :stop_12_0 :stop_6_0 :stop_7_0 :stop_8_0 :stop_9_0 :stop_10_0 :stop_13_0" shape="-3.20,7.20 3.20,7.20 3.64,4.98 4.20,4.20 4.98,3.64 5.98,3.31 7.20,3.20 7.20,-3.20 4.98,-3.64 4.20,-4.20 3.64,-4.98 3.31,-5.98 3.20,-7.20 -3.20,-7.20 -3.64,-4.98 -4.20,-4.20 -4.98,-3.64 -5.98,-3.31 -7.20,-3.20 -7.20,3.20 -4.98,3.64 -4.20,4.20 -3.64,4.98 -3.31,5.98">
        <request index="0"  response="000000010000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000110000" foes="111100110000" cont="0"/>
        <request index="2"  response="110111110000" foes="110111110000" cont="0"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000000000000" foes="100110000111" cont="0"/>
        <request index="5"  response="111000000000" foes="111110000110" cont="1"/>
        <request index="6"  response="010000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="110000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="110000110011" foes="110000110111" cont="0"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000000000000" foes="000111100110" cont="0"/>
        <request index="11" response="000000011000" foes="000110111110" cont="1"/>
    </junction>
    <junction id="west" type="dead_end" x="-200.00" y="0.00" incLanes="stop_west_0" intLanes="" shape="-200.00,0.00 -200.00,3.20 -200.00,0.00"/>

    <junction id=":give-way_12_0" type="internal" x="203.20" y="0.96" incLanes=":give-way_5_0 stop_give-way_0" intLanes=":give-way_1_0 :give-way_2_0 :give-way_7_0 :give-way_8_0 :give-way_9_0 :give-way_10_0"/>
    <junction id=":give-way_13_0" type="internal" x="196.80" y="-0.96" incLanes=":give-way_11_0 lights_give-way_0" intLanes=":give-way_1_0 :give-way_2_0 :give-way_3_0 :give-way_4_0 :give-way_7_0 :give-way_8_0"/>
    <junction id=":lights_12_0" type="internal" x="399.04" y="3.20" incLanes=":lights_2_0 s3_lights_0" intLanes=":lights_4_0 :lights_5_0 :lights_6_0 :lights_7_0 :lights_10_0 :lights_11_0"/>
    <junction id=":lights_13_0" type="internal" x="403.20" y="0.96" incLanes=":lights_5_0 give-way_lights_0" intLanes=":lights_1_0 :lights_2_0 :lights_7_0 :lights_8_0 :lights_9_0 :lights_10_0"/>
    <junction id=":lights_14_0" type="internal" x="400.96" y="-3.20" incLanes=":lights_8_0 n3_lights_0" intLanes=":lights_0_0 :lights_1_0 :lights_4_0 :lights_5_0 :lights_10_0 :lights_11_0"/>
    <junction id=":lights_15_0" type="internal" x="396.80" y="-0.96" incLanes=":lights_11_0 slip_lights_0" intLanes=":lights_1_0 :lights_2_0 :lights_3_0 :lights_4_0 :lights_7_0 :lights_8_0"/>
    <junction id=":stop_12_0" type="internal" x="3.20" y="0.96" incLanes=":stop_5_0 west_stop_0" intLanes=":stop_1_0 :stop_2_0 :stop_7_0 :stop_8_0 :stop_9_0 :stop_10_0"/>
    <junction id=":stop_13_0" type="internal" x="-3.20" y="-0.96" incLanes=":stop_11_0 give-way_stop_0" intLanes=":stop_1_0 :stop_2_0 :stop_3_0 :stop_4_0 :stop_7_0 :stop_8_0"/>

    <connection from="east_slip" to="slip_lights" fromLane="0" toLane="0" via=":slip_0_0" dir="s" state="M"/>
    <connection from="give-way_lights" to="lights_s3" fromLane="0" toLane="0" via=":lights_9_0" tl="lights" linkIndex="9" dir="r" state="O"/>
    <connection from="give-way_lights" to="lights_slip" fromLane="0" toLane="0" via=":lights_10_0" tl="lights" linkIndex="10" dir="s" state="O"/>
    <connection from="give-way_lights" to="lights_n3" fromLane="0" toLane="0" via=":lights_11_0" tl="lights" linkIndex="11" dir="l" state="o"/>
    <connection from="give-way_right-first" to="right-first_lane-west" fromLane="0" toLane="0" via=":right-first_0_0" dir="r" state="M"/>
    <connection from="give-way_right-first" to="right-first_s2" fromLane="0" toLane="0" via=":right-first_1_0" dir="s" state="="/>
    <connection from="give-way_right-first" to="right-first_lane-east" fromLane="0" toLane="0" via=":right-first_2_0" dir="l" state="="/>
    <connection from="give-way_stop" to="stop_n1" fromLane="0" toLane="0" via=":stop_3_0" dir="r" state="M"/>
    <connection from="give-way_stop" to="stop_west" fromLane="0" toLane="0" via=":stop_4_0" dir="s" state="M"/>
    <connection from="give-way_stop" to="stop_s1" fromLane="0" toLane="0" via=":stop_5_0" dir="l" state="m"/>
    <connection from="lane-east_right-first" to="right-first_give-way" fromLane="0" toLane="0" via=":right-first_3_0" dir="r" state="M"/>
    <connection from="lane-east_right-first" to="right-first_lane-west" fromLane="0" toLane="0" via=":right-first_4_0" dir="s" state="="/>
    <connection from="lane-east_right-first" to="right-first_s2" fromLane="0" toLane="0" via=":right-first_5_0" dir="l" state="="/>
    <connection from="lane-west_right-first" to="right-first_s2" fromLane="0" toLane="0" via=":right-first_9_0" dir="r" state="M"/>
    <connection from="lane-west_right-first" to="right-first_lane-east" fromLane="0" toLane="0" via=":right-first_10_0" dir="s" state="="/>
    <connection from="lane-west_right-first" to="right-first_give-way" fromLane="0" toLane="0" via=":right-first_11_0" dir="l" state="="/>
    <connection from="lights_give-way" to="give-way_n2" fromLane="0" toLane="0" via=":give-way_3_0" dir="r" state="M"/>
    <connection from="lights_give-way" to="give-way_stop" fromLane="0" toLane="0" via=":give-way_4_0" dir="s" state="M"/>
    <connection from="lights_give-way" to="give-way_right-first" fromLane="0" toLane="0" via=":give-way_5_0" dir="l" state="m"/>
    <connection from="lights_slip" to="slip_east" fromLane="0" toLane="0" via=":slip_3_0" dir="s" state="M"/>
    <connection from="n1_stop" to="stop_west" fromLane="0" toLane="0" via=":stop_0_0" dir="r" state="s"/>
    <connection from="n1_stop" to="stop_s1" fromLane="0" toLane="0" via=":stop_1_0" dir="s" state="s"/>
    <connection from="n1_stop" to="stop_give-way" fromLane="0" toLane="0" via=":stop_2_0" dir="l" state="s"/>
    <connection from="n2_give-way" to="give-way_stop" fromLane="0" toLane="0" via=":give-way_0_0" dir="r" state="m"/>
    <connection from="n2_give-way" to="give-way_right-first" fromLane="0" toLane="0" via=":give-way_1_0" dir="s" state="m"/>
    <connection from="n2_give-way" to="give-way_lights" fromLane="0" toLane="0" via=":give-way_2_0" dir="l" state="m"/>
    <connection from="n3_lights" to="lights_give-way" fromLane="0" toLane="0" via=":lights_0_0" tl="lights" linkIndex="0" dir="r" state="o"/>
    <connection from="n3_lights" to="lights_s3" fromLane="0" toLane="0" via=":lights_1_0" tl="lights" linkIndex="1" dir="s" state="o"/>
    <connection from="n3_lights" to="lights_slip" fromLane="0" toLane="0" via=":lights_2_0" tl="lights" linkIndex="2" dir="l" state="o"/>
    <connection from="ramp_slip" to="slip_east" fromLane="0" toLane="0" via=":slip_1_0" dir="s" state="m"/>
    <connection from="ramp_slip" to="slip_lights" fromLane="0" toLane="0" via=":slip_2_0" dir="l" state="m"/>
    <connection from="right-first_give-way" to="give-way_lights" fromLane="0" toLane="0" via=":give-way_6_0" dir="r" state="m"/>
    <connection from="right-first_give-way" to="give-way_n2" fromLane="0" toLane="0" via=":give-way_7_0" dir="s" state="m"/>
    <connection from="right-first_give-way" to="give-way_stop" fromLane="0" toLane="0" via=":give-way_8_0" dir="l" state="m"/>
    <connection from="s1_stop" to="stop_give-way" fromLane="0" toLane="0" via=":stop_6_0" dir="r" state="s"/>
    <connection from="s1_stop" to="stop_n1" fromLane="0" toLane="0" via=":stop_7_0" dir="s" state="s"/>
    <connection from="s1_stop" to="stop_west" fromLane="0" toLane="0" via=":stop_8_0" dir="l" state="s"/>
    <connection from="s2_right-first" to="right-first_lane-east" fromLane="0" toLane="0" via=":right-first_6_0" dir="r" state="M"/>
    <connection from="s2_right-first" to="right-first_give-way" fromLane="0" toLane="0" via=":right-first_7_0" dir="s" state="="/>
    <connection from="s2_right-first" to="right-first_lane-west" fromLane="0" toLane="0" via=":right-first_8_0" dir="l" state="="/>
    <connection from="s3_lights" to="lights_slip" fromLane="0" toLane="0" via=":lights_6_0" tl="lights" linkIndex="6" dir="r" state="o"/>
    <connection from="s3_lights" to="lights_n3" fromLane="0" toLane="0" via=":lights_7_0" tl="lights" linkIndex="7" dir="s" state="o"/>
    <connection from="s3_lights" to="lights_give-way" fromLane="0" toLane="0" via=":lights_8_0" tl="lights" linkIndex="8" dir="l" state="o"/>
    <connection from="slip_lights" to="lights_n3" fromLane="0" toLane="0" via=":lights_3_0" tl="lights" linkIndex="3" dir="r" state="O"/>
    <connection from="slip_lights" to="lights_give-way" fromLane="0" toLane="0" via=":lights_4_0" tl="lights" linkIndex="4" dir="s" state="O"/>
    <connection from="slip_lights" to="lights_s3" fromLane="0" toLane="0" via=":lights_5_0" tl="lights" linkIndex="5" dir="l" state="o"/>
    <connection from="stop_give-way" to="give-way_right-first" fromLane="0" toLane="0" via=":give-way_9_0" dir="r" state="M"/>
    <connection from="stop_give-way" to="give-way_lights" fromLane="0" toLane="0" via=":give-way_10_0" dir="s" state="M"/>
    <connection from="stop_give-way" to="give-way_n2" fromLane="0" toLane="0" via=":give-way_11_0" dir="l" state="m"/>
    <connection from="west_stop" to="stop_s1" fromLane="0" toLane="0" via=":stop_9_0" dir="r" state="M"/>
    <connection from="west_stop" to="stop_give-way" fromLane="0" toLane="0" via=":stop_10_0" dir="s" state="M"/>
    <connection from="west_stop" to="stop_n1" fromLane="0" toLane="0" via=":stop_11_0" dir="l" state="m"/>

    <connection from=":give-way_0" to="give-way_stop" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":give-way_1" to="give-way_right-first" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":give-way_2" to="give-way_lights" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":give-way_3" to="give-way_n2" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":give-way_4" to="give-way_stop" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":give-way_5" to="give-way_right-first" fromLane="0" toLane="0" via=":give-way_12_0" dir="l" state="m"/>
    <connection from=":give-way_12" to="give-way_right-first" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":give-way_6" to="give-way_lights" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":give-way_7" to="give-way_n2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":give-way_8" to="give-way_stop" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":give-way_9" to="give-way_right-first" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":give-way_10" to="give-way_lights" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":give-way_11" to="give-way_n2" fromLane="0" toLane="0" via=":give-way_13_0" dir="l" state="m"/>
    <connection from=":give-way_13" to="give-way_n2" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":lights_0" to="lights_give-way" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":lights_1" to="lights_s3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":lights_2" to="lights_slip" fromLane="0" toLane="0" via=":lights_12_0" dir="l" state="m"/>
    <connection from=":lights_12" to="lights_slip" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":lights_3" to="lights_n3" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":lights_4" to="lights_give-way" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":lights_5" to="lights_s3" fromLane="0" toLane="0" via=":lights_13_0" dir="l" state="m"/>
    <connection from=":lights_13" to="lights_s3" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":lights_6" to="lights_slip" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":lights_7" to="lights_n3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":lights_8" to="lights_give-way" fromLane="0" toLane="0" via=":lights_14_0" dir="l" state="m"/>
    <connection from=":lights_14" to="lights_give-way" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":lights_9" to="lights_s3" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":lights_10" to="lights_slip" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":lights_11" to="lights_n3" fromLane="0" toLane="0" via=":lights_15_0" dir="l" state="m"/>
    <connection from=":lights_15" to="lights_n3" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":right-first_0" to="right-first_lane-west" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":right-first_1" to="right-first_s2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right-first_2" to="right-first_lane-east" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":right-first_3" to="right-first_give-way" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":right-first_4" to="right-first_lane-west" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right-first_5" to="right-first_s2" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":right-first_6" to="right-first_lane-east" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":right-first_7" to="right-first_give-way" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right-first_8" to="right-first_lane-west" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":right-first_9" to="right-first_s2" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":right-first_10" to="right-first_lane-east" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right-first_11" to="right-first_give-way" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":slip_0" to="slip_lights" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":slip_1" to="slip_east" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":slip_2" to="slip_lights" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":slip_3" to="slip_east" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":stop_0" to="stop_west" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":stop_1" to="stop_s1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":stop_2" to="stop_give-way" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":stop_3" to="stop_n1" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":stop_4" to="stop_west" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":stop_5" to="stop_s1" fromLane="0" toLane="0" via=":stop_12_0" dir="l" state="m"/>
    <connection from=":stop_12" to="stop_s1" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":stop_6" to="stop_give-way" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":stop_7" to="stop_n1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":stop_8" to="stop_west" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":stop_9" to="stop_s1" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":stop_10" to="stop_give-way" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":stop_11" to="stop_n1" fromLane="0" toLane="0" via=":stop_13_0" dir="l" state="m"/>
    <connection from=":stop_13" to="stop_n1" fromLane="0" toLane="0" dir="l" state="M"/>

</net>
