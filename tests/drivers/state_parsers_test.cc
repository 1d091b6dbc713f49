#include "service/drivers/android/state/state_parsers.h"
#include "tests/support/matchers.h"
#include "tests/support/proto.h"

namespace uiwire::service::test {
namespace {

template <typename State>
void ExpectState(const absl::StatusOr<State>& parsed,
                 const std::string& expected) {
  ASSERT_THAT(parsed, IsOk());
  EXPECT_EQ(parsed->DebugString(), Proto<State>(expected).DebugString());
}

TEST(StateParserTest, BatteryKeysAreWholeAndTheFirstWins) {
  ExpectState(
      ParseBattery(R"(Current Battery Service state:
  (UPDATES STOPPED -- use 'reset' to restart)
  AC powered: true
  USB powered: false
  Dock powered: true
  Max charging voltage: 5000000
  status: 4
  health: 7
  present: true
  level: 100
  scale: 255
  voltage: 3801
  temperature: -52
  technology: Li-poly
Vendor state:
  level: 3
  USB powered: true
)"),
      R"(percent: 39 status: BATTERY_STATUS_NOT_CHARGING health: BATTERY_HEALTH_COLD power_sources: ['ac', 'dock']
        temperature_celsius: -5.2 voltage_millivolts: 3801 technology: 'Li-poly' frozen: true)");
  ExpectState(ParseBattery("  status: 1\r\n  level: 0\r\n"), "percent: 0");
  EXPECT_THAT(ParseBattery("  present: false\n  level: 0\n"),
              FailsWith(v1::REASON_UNSUPPORTED, "battery"));
  EXPECT_THAT(ParseBattery("Can't find service: battery\n"),
              FailsWith(v1::REASON_UNSUPPORTED, "Can't find"));
}

TEST(StateParserTest, NetworkOnAndroid6And11) {
  ExpectState(
      ParseNetwork("airplane_mode_on=1\nwifi_on=3\nmobile_data=null\ncmd: "
                   "not found\nActive default network: none\n"),
      "connected: false airplane_mode: true wifi_enabled: false");
  ExpectState(
      ParseNetwork(R"(wifi_on=2
mobile_data=1
1: lo    inet 127.0.0.1/8 scope host lo
30: wlan0    inet 192.168.1.5/24 brd 192.168.1.255
30: wlan0    inet6 fe80::1/64 scope link
Wifi is enabled
Wifi is connected to "a "b", c"
WifiInfo: SSID: "a", BSSID: 02:00:00:00:00:00, RSSI: -55, Link speed: 1Mbps
Active default network: 101
)"),
      R"(connected: true wifi_enabled: true mobile_data_enabled: true wifi_ssid: 'a "b", c' wifi_rssi: -55
        addresses { interface_name: 'wlan0' address: '192.168.1.5/24' } addresses { interface_name: 'wlan0' address: 'fe80::1/64' })");
  EXPECT_THAT(ParseNetwork("wifi_on=\n"),
              FailsWith(v1::REASON_UNSUPPORTED, ""));
}

TEST(StateParserTest, StorageFromDiskstatsOrEitherDf) {
  ExpectState(ParseStorage("Cache-Free: 1K / 2K total\nData-Free: 123K / "
                           "456K total = 26% free\n"),
              "total_bytes: 466944 free_bytes: 125952");
  ExpectState(
      ParseStorage(
          "Data-Error: x\nFilesystem 1K-blocks Used Available Use% Mounted "
          "on\n/dev/block/dm-5 8000000 7999000 1000 99% /data/user/0\n"),
      "total_bytes: 8192000000 free_bytes: 1024000");
  ExpectState(ParseStorage("Filesystem Size Used Free Blksize\n/data      "
                           "2.0G   1.5G   512.0M   4096\n"),
              "total_bytes: 2147483648 free_bytes: 536870912");
  EXPECT_THAT(ParseStorage("Data-Error: x\n"),
              FailsWith(v1::REASON_UNSUPPORTED, "Data-Error"));
}

TEST(StateParserTest, DisplayOnAndroid6And14) {
  ExpectState(ParseDisplay(
                  "  mWakefulness=Dozing\n mShowingLockscreen=true\n "
                  "mCurrentRotation=3\n mRotation=1\nPhysical size: 1080x1920\n"
                  "Override size: 720x1280\nPhysical density: 480\nOverride "
                  "density: 320\n"),
              "awake: false locked: true width: 1280 height: 720 density: 320 "
              "rotation: 1");
  ExpectState(
      ParseDisplay(
          "mWakefulness=Awake\n showing=true\n KeyguardServiceDelegate\n   "
          "showing=false\n init=1x1 cur=2400x1080\n mRotation=ROTATION_270\n"),
      "awake: true locked: false width: 2400 height: 1080 rotation: 3");
  ExpectState(ParseDisplay("Physical density: 160\n"), "density: 160");
}

TEST(StateParserTest, AudioOldAndNew) {
  ExpectState(
      ParseAudio(R"(- STREAM_VOICE_CALL:
   Muted: false
   Min: 1
   Max: 5
   Current: 1 (earpiece): 3, 2 (speaker): 5, 40000000 (default): 4
   Devices: earpiece
- STREAM_SYSTEM_ENFORCED:
   Max: 9
   streamVolume:9
- STREAM_MUSIC (aliased to: STREAM_RING):
   Muted: true
   Muted Internally: false
   Min: 0
   Max: 25
   streamVolume:7
   Current: 2 (speaker): 1

- VOLUME GROUP AUDIO_STREAM_ALARM:
   Max: 7
   Current: 2 (speaker): 6
)"),
      R"(volumes { audio_stream: AUDIO_STREAM_CALL level: 3 min_level: 1 max_level: 5 }
        volumes { audio_stream: AUDIO_STREAM_MUSIC level: 7 max_level: 25 muted: true })");
}

TEST(StateParserTest, TheNewestExactLocationInEachFormat) {
  ExpectState(ParseLocation(R"(uptime=3800.50 9000.00
  Last Known Locations:
    network: Location[network 1,000000,2,000000 acc=900 et=+59m1s4ms]
    gps: Location[gps 37,421998,-122,084000 acc=5 et=+1h2m3s4ms alt=??? {Bundle[x]}]
  Last Known Locations Coarse Intervals:
    gps: Location[gps 37,000000,-122,000000 acc=2000 et=+1h3m]
)"),
              "provider: 'gps' latitude: 37.421998 longitude: -122.084 "
              "accuracy_meters: 5 age { seconds: 77 }");
  ExpectState(ParseLocation(R"(  passive provider:
      last location=null
  fused provider:
      last location=Location[fused -33.500000,151.250000 hAcc=5.5 et=+1d4ms alt=-3.0 vel=0.0 mock]
      last coarse location=Location[fused -33.000000,151.000000 hAcc=2000.0 et=+2d]
)"),
              "provider: 'fused' latitude: -33.5 longitude: 151.25 "
              "accuracy_meters: 5.5 altitude_meters: -3 mock: true");
  for (const char* none :
       {"last location=null\n",
        "last location=Location[gps 37.4*****,-122.0***** hAcc=5]\n"}) {
    EXPECT_THAT(ParseLocation(none),
                FailsWith(v1::REASON_UNSUPPORTED, "no last known"));
  }
}

TEST(StateParserTest, AnUnsetFlashlightIsNotOff) {
  ExpectState(ParseFlashlight("1\n"), "on: true");
  EXPECT_THAT(ParseFlashlight("null\n"), FailsWith(v1::REASON_UNSUPPORTED, ""));
}

}  // namespace

}  // namespace uiwire::service::test
