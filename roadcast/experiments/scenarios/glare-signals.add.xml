<additional>
    <!-- The stages of the map's two signals, switched by traffic. As shipped they wait for a player. -->
    <tlLogic id="GS_cluster_1643085231_21432440_32500280_32500282" type="actuated" programID="roadcast">
        <phase state="rrrrrrrryyyyryrrr" duration="4"/>
        <phase state="rrrrrrrrrrrrrrrrr" duration="2"/>
        <phase state="rrrrGGrrrrrrrGGGr" duration="15" minDur="5" maxDur="30"/>
        <phase state="rrrryyrrrrrrryyyr" duration="4"/>
        <phase state="rrrrrrrrrrrrrrrrr" duration="2"/>
        <phase state="rrrrrrGrrrrrrrrrG" duration="15" minDur="5" maxDur="30"/>
        <phase state="rrrrrryrrrrrrrrry" duration="4"/>
        <phase state="rrrrrrrrrrrrrrrrr" duration="2"/>
        <phase state="GGGGGrrrrrrrrrrrr" duration="15" minDur="5" maxDur="30"/>
        <phase state="yyyyyrrrrrrrrrrrr" duration="4"/>
        <phase state="rrrrrrrrrrrrrrrrr" duration="2"/>
        <phase state="rrrrrrrrGGGGrGrrr" duration="15" minDur="5" maxDur="30"/>
    </tlLogic>
    <tlLogic id="GS_cluster_21432412_32500298" type="actuated" programID="roadcast">
        <phase state="yrrrrryyy" duration="4"/>
        <phase state="rrrrrrrrr" duration="2"/>
        <phase state="GGGGGrrrr" duration="15" minDur="5" maxDur="30"/>
        <phase state="yyyyyrrrr" duration="4"/>
        <phase state="rrrrrrrrr" duration="2"/>
        <phase state="rrrrrGrrr" duration="15" minDur="5" maxDur="30"/>
        <phase state="rrrrryrrr" duration="4"/>
        <phase state="rrrrrrrrr" duration="2"/>
        <phase state="GrrrrrGGG" duration="15" minDur="5" maxDur="30"/>
    </tlLogic>
</additional>
