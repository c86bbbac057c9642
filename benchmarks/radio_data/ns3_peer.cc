// Static stations that send 802.11p beacons in ns-3 3.37. benchmarks/radio.py builds and runs it.
//
// Reads "x y measured" for each station from standard input. Prints the CPU seconds of the simulation proper, the busy
// ratio, and then "offered received" for each distance bin. With no station measured, it gathers no statistics.
#include <array>
#include <ctime>
#include <iostream>
#include <map>

#include "ns3/core-module.h"
#include "ns3/mobility-module.h"
#include "ns3/network-module.h"
#include "ns3/wave-mac-helper.h"
#include "ns3/wifi-80211p-helper.h"
#include "ns3/wifi-module.h"

using namespace ns3;

namespace {

constexpr size_t kBins = 40;
constexpr double kBinM = 25;

struct Case {
    double payload_bytes = 300, rate_hz = 10, jitter_ms = 5, tx_dbm = 23, ref_loss_db = 47.86, exponent = 2.3;
    double nakagami_m = 0, detect_dbm = -85, warmup_s = 0, window_s = 0.1;
    std::string data_rate_mbps = "6";
};

class Experiment {
  public:
    explicit Experiment(const Case& settings) : case_(settings) {
        for (double x, y, measured; std::cin >> x >> y >> measured;) {
            places_.emplace_back(x, y, 0);
            measured_.push_back(measured != 0);
        }
        NodeContainer nodes(places_.size());
        auto positions = CreateObject<ListPositionAllocator>();
        for (const auto& place : places_) positions->Add(place);
        MobilityHelper mobility;
        mobility.SetPositionAllocator(positions);
        mobility.Install(nodes);
        devices_ = InstallRadios(nodes);
        for (uint32_t station = 0; station < places_.size(); station++) {
            devices_.Get(station)->SetReceiveCallback(MakeCallback(&Experiment::Receive, this));
            if (measured_[station]) Watch(station);
            PlanBeacon(station, random_->GetValue(0, 1 / case_.rate_hz));
        }
    }

    void Run() {
        // The last frames and busy periods of the window need time to end.
        Simulator::Stop(Seconds(case_.warmup_s + case_.window_s + (watched_.empty() ? 0 : 0.01)));
        if (!watched_.empty()) Simulator::Schedule(Seconds(case_.warmup_s), &Experiment::Sample, this);
        const std::clock_t began = std::clock();
        Simulator::Run();
        std::cout << double(std::clock() - began) / CLOCKS_PER_SEC << " " << busy_ / std::max(samples_, 1.0) << "\n";
        for (size_t bin = 0; bin < kBins; bin++) std::cout << offered_[bin] << " " << received_[bin] << "\n";
    }

  private:
    NetDeviceContainer InstallRadios(const NodeContainer& nodes) const {
        YansWifiChannelHelper channel;
        channel.SetPropagationDelay("ns3::ConstantSpeedPropagationDelayModel");
        channel.AddPropagationLoss("ns3::LogDistancePropagationLossModel", "Exponent", DoubleValue(case_.exponent),
                                   "ReferenceLoss", DoubleValue(case_.ref_loss_db));
        if (const DoubleValue m(case_.nakagami_m); case_.nakagami_m > 0)
            channel.AddPropagationLoss("ns3::NakagamiPropagationLossModel", "m0", m, "m1", m, "m2", m);
        YansWifiPhyHelper phy;
        phy.SetChannel(channel.Create());
        phy.Set("ChannelSettings", StringValue("{180, 10, BAND_5GHZ, 0}"));
        for (auto name : {"TxPowerStart", "TxPowerEnd"}) phy.Set(name, DoubleValue(case_.tx_dbm));
        phy.SetPreambleDetectionModel("ns3::ThresholdPreambleDetectionModel", "MinimumRssi", DoubleValue(case_.detect_dbm));
        const StringValue mode("OfdmRate" + case_.data_rate_mbps + "MbpsBW10MHz");
        auto wifi = Wifi80211pHelper::Default();
        wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "DataMode", mode, "NonUnicastMode", mode);
        return wifi.Install(phy, QosWaveMacHelper::Default(), nodes);
    }

    void Watch(uint32_t station) {
        auto phy = DynamicCast<WifiNetDevice>(devices_.Get(station))->GetPhy();
        phy->TraceConnect("PhyTxBegin", std::to_string(station), MakeCallback(&Experiment::Transmit, this));
        watched_.push_back(phy);
    }

    void PlanBeacon(uint32_t station, double nominal_s) {
        const Time due = Seconds(nominal_s + random_->GetValue(0, case_.jitter_ms / 1000));
        Simulator::ScheduleWithContext(station, due - Simulator::Now(), &Experiment::Beacon, this, station, nominal_s);
    }

    void Beacon(uint32_t station, double nominal_s) {
        devices_.Get(station)->Send(Create<Packet>(case_.payload_bytes), Mac48Address::GetBroadcast(), 0x8947);
        PlanBeacon(station, nominal_s + 1 / case_.rate_hz);
    }

    bool InWindow() const {
        const double now = Simulator::Now().GetSeconds();
        return case_.warmup_s <= now && now < case_.warmup_s + case_.window_s;
    }

    size_t Bin(uint32_t a, uint32_t b) const {
        return std::min<size_t>(CalculateDistance(places_[a], places_[b]) / kBinM, kBins);
    }

    void Transmit(std::string station, Ptr<const Packet> packet, double) {
        if (!InWindow()) return;
        const uint32_t sender = senders_[packet->GetUid()] = std::stoul(station);
        for (uint32_t other = 0; other < places_.size(); other++) offered_[Bin(sender, other)] += other != sender;
    }

    bool Receive(Ptr<NetDevice> device, Ptr<const Packet> packet, uint16_t, const Address&) {
        if (auto sender = senders_.find(packet->GetUid()); sender != senders_.end())
            received_[Bin(sender->second, device->GetNode()->GetId())]++;
        return true;
    }

    void Sample() {
        if (!InWindow()) return;
        for (const auto& phy : watched_) busy_ += !phy->IsStateIdle();
        samples_ += watched_.size();
        Simulator::Schedule(Seconds(random_->GetValue(0, 4e-4)), &Experiment::Sample, this);
    }

    Case case_;
    std::vector<Vector> places_;
    std::vector<bool> measured_;
    NetDeviceContainer devices_;
    std::vector<Ptr<WifiPhy>> watched_;
    Ptr<UniformRandomVariable> random_ = CreateObject<UniformRandomVariable>();
    std::map<uint64_t, uint32_t> senders_;
    std::array<long, kBins + 1> offered_{}, received_{};
    double busy_ = 0, samples_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
    Case settings;
    CommandLine options;
#define OPTION(name) options.AddValue(#name, "as in cases.csv", settings.name)
    OPTION(payload_bytes), OPTION(rate_hz), OPTION(jitter_ms), OPTION(tx_dbm), OPTION(ref_loss_db), OPTION(exponent);
    OPTION(nakagami_m), OPTION(detect_dbm), OPTION(warmup_s), OPTION(window_s), OPTION(data_rate_mbps);
    options.Parse(argc, argv);
    Experiment experiment(settings);
    experiment.Run();
    std::cout.flush();
    std::_Exit(0);  // Tearing down thousands of nodes takes longer than running them.
}
