package uiwire;

import io.grpc.Channel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import uiwire.v1.DeviceInfo;
import uiwire.v1.DeviceServiceGrpc;
import uiwire.v1.GetDeviceRequest;
import uiwire.v1.Lease;
import uiwire.v1.RenewLeaseRequest;
import uiwire.v1.SetRulesRequest;

/** What all copies of a {@link Phone} share: which phone it is, and what was started on it. */
final class Target {
  private final Channel channel;

  /** For requests. With none, calls follow the lease to wherever the phone is plugged in. */
  final String serial;

  final String leaseId;
  final List<ReversedPort> reversedPorts = new CopyOnWriteArrayList<>();
  volatile boolean recording;
  final LastAction lastAction = new LastAction();

  // Null until it is known.
  private volatile Lease lease;
  // SetRules replaces them all, so each change sends the whole list.
  private SetRulesRequest rules = SetRulesRequest.getDefaultInstance();

  Target(Channel channel, String serial, String leaseId) {
    this.channel = channel;
    this.serial = serial;
    this.leaseId = leaseId;
  }

  Target(Channel channel, Lease lease) {
    this(channel, "", lease.getLeaseId());
    this.lease = lease;
  }

  /** Every call takes it, and so comes between an action and an {@code expect}. */
  Channel channel() {
    lastAction.forget();
    return channel;
  }

  DeviceServiceGrpc.DeviceServiceBlockingStub devices() {
    return DeviceServiceGrpc.newBlockingStub(channel());
  }

  boolean isSameAs(Target other) {
    return leaseId.equals(other.leaseId)
        && (!leaseId.isEmpty() || (channel == other.channel && serial.equals(other.serial)));
  }

  String knownSerial() {
    if (!serial.isEmpty()) {
      return serial;
    }
    return leaseId.isEmpty() ? device("").getSerial() : lease().getSerial();
  }

  String model() {
    return device(leaseId.isEmpty() ? serial : lease().getQualifiedName()).getModel();
  }

  Lease renew() {
    var request = RenewLeaseRequest.newBuilder().setLeaseId(leaseId).build();
    lease = Retry.call(devices(), devices -> devices.renewLease(request)).getLease();
    return lease;
  }

  synchronized void changeRules(Consumer<SetRulesRequest.Builder> change) {
    if (leaseId.isEmpty()) {
      throw new IllegalStateException("rules belong to a lease: take the phone from a PhoneLease");
    }
    var request = rules.toBuilder().setSerial(serial).setLeaseId(leaseId);
    change.accept(request);
    Retry.call(devices(), devices -> devices.setRules(request.build()));
    rules = request.build();
  }

  synchronized boolean hasRules() {
    return rules.getRulesCount() > 0 || !rules.getAppUnderTest().isEmpty();
  }

  private Lease lease() {
    return lease == null ? renew() : lease;
  }

  private DeviceInfo device(String name) {
    var request = GetDeviceRequest.newBuilder().setSerial(name).build();
    return Retry.call(devices(), devices -> devices.getDevice(request)).getDevice();
  }
}
