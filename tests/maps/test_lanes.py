import numpy as np
import pytest

from roadcast.maps.lanes import LaneMap
from roadcast.maps.network import Network
from roadcast.maps.sources import Motorway, prepare_roads


@pytest.mark.parametrize("left_hand", [False, True])
def test_lanes_are_counted_from_the_right_whichever_side_traffic_keeps(left_hand):
    network = Network(prepare_roads(Motorway(length_m=500, left_hand=left_hand))[0])
    edge = network.edge_number["eastbound"]
    middles = np.sort([lane.getShape()[0][1] for lane in network.net.getEdge("eastbound").getLanes()])
    x, y = np.array([100.0, 100, 100, 100, 900]), np.array([*(middles + 0.5), middles[0] - 2, middles[0]])
    place = LaneMap(network).locate(np.full(5, edge), x, y)
    assert place.lane.tolist() == [0, 1, 2, -1, -1]
    assert place.offset_m[:3] == pytest.approx([0.5] * 3)
    assert place.width_m[:3] == pytest.approx([3.2] * 3)
