package uiwire;

import io.grpc.Channel;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import uiwire.v1.ActResponse;
import uiwire.v1.AudioStream;
import uiwire.v1.BatchRequest;
import uiwire.v1.BatchResponse;
import uiwire.v1.Condition;
import uiwire.v1.Direction;
import uiwire.v1.Evidence;
import uiwire.v1.Expectation;
import uiwire.v1.FileInfo;
import uiwire.v1.HideKeyboardAction;
import uiwire.v1.InstallAppRequest;
import uiwire.v1.InstallAppResponse;
import uiwire.v1.LogEntry;
import uiwire.v1.Notification;
import uiwire.v1.OpenAppAction;
import uiwire.v1.Orientation;
import uiwire.v1.Point;
import uiwire.v1.ReadStateResponse;
import uiwire.v1.ScreenshotRequest;
import uiwire.v1.Selector;
import uiwire.v1.SetLocationAction;
import uiwire.v1.SetRulesRequest;
import uiwire.v1.StartRecordingRequest;
import uiwire.v1.StateSection;
import uiwire.v1.Step;
import uiwire.v1.UiAction;
import uiwire.v1.UploadFileResponse;
import uiwire.v1.VibrateAction;
import uiwire.v1.WaitResult;
import uiwire.v1.WatchLogsRequest;

/**
 * One phone. Every method blocks, and fails with {@link PhoneError}. Every action has an
 * idempotency key, so calls are sent again across a restart of the service and no input repeats. A
 * Phone may be shared by threads. Its settings are immutable, and its copies share its rules.
 */
public final class Phone {
  final Calls calls;

  /** The phone with this serial, or under this lease. Either may be empty. */
  public Phone(Channel channel, String serial, String leaseId) {
    this(new Calls(new Target(channel, serial, leaseId)));
  }

  Phone(Calls calls) {
    this.calls = calls;
  }

  /** Returns the phone of ANDROID_SERIAL and UIWIRE_LEASE_ID, or else the only one. */
  public static Phone fromEnvironment(Channel channel) {
    Map<String, String> environment = System.getenv();
    return new Phone(
        channel,
        environment.getOrDefault("ANDROID_SERIAL", ""),
        environment.getOrDefault("UIWIRE_LEASE_ID", ""));
  }

  /** Returns the channel, for calls with the stubs. */
  public Channel channel() {
    return calls.target.channel();
  }

  /** Returns its serial. If none was given, it asks the service. */
  public String serial() {
    return calls.target.knownSerial();
  }

  /** Returns the {@code lease_id} to give in a request. It is a secret, and may be empty. */
  public String leaseId() {
    return calls.target.leaseId;
  }

  /** Returns a copy whose tasks also have this label. */
  public Phone withLabel(String key, String value) {
    var more = new HashMap<>(calls.labels);
    more.put(key, value);
    return new Phone(calls.with(copy -> copy.labels = Map.copyOf(more)));
  }

  /** Returns a copy whose tasks keep this evidence. A picture can show typed text. */
  public Phone withEvidence(Evidence evidence) {
    return new Phone(calls.with(copy -> copy.evidence = evidence));
  }

  /** Returns a copy that waits this long, in place of 10 s, for a target or an expectation. */
  public Phone withTimeout(Duration timeout) {
    return new Phone(calls.with(copy -> copy.timeout = timeout));
  }

  /** Returns a copy that reads the pages in web views through DevTools, as {@code css=} does. */
  public Phone withDevtools(boolean on) {
    return new Phone(calls.with(copy -> copy.devtools = on));
  }

  /** Returns a copy that keeps the baselines of {@code toMatchScreenshot} in this way. */
  public Phone withSnapshots(Snapshots snapshots) {
    return new Phone(calls.with(copy -> copy.snapshots = snapshots));
  }

  /** Returns a copy that also tells this listener of each check that could not be made. */
  public Phone withWarningListener(Consumer<String> listener) {
    return new Phone(calls.with(copy -> copy.warn = calls.warn.andThen(listener)));
  }

  /** Returns a copy that also runs this when a wait passes with under a fifth of its time left. */
  public Phone withCloseCallListener(Runnable listener) {
    Runnable both =
        () -> {
          calls.onCloseCall.run();
          listener.run();
        };
    return new Phone(calls.with(copy -> copy.onCloseCall = both));
  }

  /** Names an element, as in {@code text=Sign in}. Nothing is read until the locator is used. */
  public Locator locator(String locator) {
    return locator(Selectors.of(locator));
  }

  /** Names an element in whose text or description this is found. See {@link Uiwire#regex}. */
  public Locator locator(Pattern words) {
    return locator(Selectors.of(words));
  }

  /** Names an element by any of a selector's criteria. */
  public Locator locator(Selector selector) {
    return new Locator(calls, selector);
  }

  /** Taps a point, in screen pixels. */
  public ActResponse tap(int x, int y) {
    return calls.act(action -> action.getTapBuilder().getPointBuilder().setX(x).setY(y));
  }

  /** Sends keys to whatever has focus. */
  public ActResponse type(String text) {
    return calls.act(action -> action.getTypeBuilder().setText(text));
  }

  /** Presses a key, such as {@code back}, {@code home} or {@code enter}. */
  public ActResponse press(String key) {
    return calls.act(action -> action.getPressBuilder().setKey(key));
  }

  /** Presses a key this many times. */
  public ActResponse press(String key, int count) {
    return calls.act(action -> action.getPressBuilder().setKey(key).setCount(count));
  }

  /** Moves a finger this way across the active window. */
  public ActResponse swipe(Direction direction) {
    return calls.act(action -> action.getSwipeBuilder().setDirection(direction));
  }

  /** Moves a finger this way from a point, taking this long. */
  public ActResponse swipe(Direction direction, Point start, Duration time) {
    return calls.act(
        action ->
            action
                .getSwipeBuilder()
                .setDirection(direction)
                .setPoint(start)
                .setDuration(Durations.toProto(time)));
  }

  /** Zooms with two fingers. A scale above 1 zooms in. */
  public ActResponse pinch(double scale) {
    return calls.act(action -> action.getPinchBuilder().setScale(scale));
  }

  /** Closes the keyboard, if one is up. */
  public ActResponse hideKeyboard() {
    return calls.act(action -> action.setHideKeyboard(HideKeyboardAction.getDefaultInstance()));
  }

  /** Starts an app, and confirms that it is in front. */
  public ActResponse openApp(String app) {
    return calls.act(action -> action.getOpenAppBuilder().setPackage(app));
  }

  /** Starts an app with an activity, extras or a restart. */
  public ActResponse openApp(OpenAppAction how) {
    return calls.act(action -> action.setOpenApp(how));
  }

  /** Opens a link in the app that handles it. */
  public ActResponse openUrl(String url) {
    return openUrl(url, "");
  }

  /** Opens a link in this app, and no other. */
  public ActResponse openUrl(String url, String app) {
    return calls.act(action -> action.getOpenUrlBuilder().setUrl(url).setPackage(app));
  }

  /** Stops an app's processes. */
  public ActResponse stopApp(String app) {
    return stopApp(app, false);
  }

  /** Stops an app or, with {@code kill}, ends it as the system does when memory is short. */
  public ActResponse stopApp(String app, boolean kill) {
    return calls.act(action -> action.getStopAppBuilder().setPackage(app).setKill(kill));
  }

  /** Stops an Android app, and erases its data and its granted permissions. */
  public ActResponse clearApp(String app) {
    return calls.act(action -> action.getClearAppBuilder().setPackage(app));
  }

  /** Installs an Android app from one APK, or from a base APK and its splits. */
  public InstallAppResponse install(Path... apks) throws IOException {
    return install(false, apks);
  }

  /** Installs an Android app, and may grant it every permission that it asks for. */
  public InstallAppResponse install(boolean grantPermissions, Path... apks) throws IOException {
    var first =
        InstallAppRequest.newBuilder()
            .setSerial(calls.target.serial)
            .setLeaseId(leaseId())
            .putAllLabels(calls.labels)
            .setGrantPermissions(grantPermissions)
            .setIdempotencyKey(Calls.newKey());
    var reply = AppUpload.send(channel(), first.build(), List.of(apks));
    calls.warnOf(reply.getUnverifiedList(), reply.getSummary());
    return reply;
  }

  /** Grants an app permissions, such as {@code android.permission.CAMERA}. */
  public ActResponse grant(String app, String... permissions) {
    return calls.act(
        action ->
            action.getSetPermissionsBuilder().setPackage(app).addAllGrant(List.of(permissions)));
  }

  /** Takes permissions from an app. */
  public ActResponse revoke(String app, String... permissions) {
    return calls.act(
        action ->
            action.getSetPermissionsBuilder().setPackage(app).addAllRevoke(List.of(permissions)));
  }

  /** Sets an app's language, such as {@code fr-FR}. */
  public ActResponse setAppLocale(String app, String locale) {
    return calls.act(action -> action.getSetAppLocaleBuilder().setPackage(app).setLocale(locale));
  }

  /** Turns the screen. */
  public ActResponse setOrientation(Orientation orientation) {
    return calls.act(action -> action.getSetOrientationBuilder().setOrientation(orientation));
  }

  /** Turns animations on or off. */
  public ActResponse setAnimations(boolean on) {
    return calls.act(action -> action.getSetAnimationsBuilder().setOn(on));
  }

  /** Turns dark mode on or off. */
  public ActResponse setDarkMode(boolean on) {
    return calls.act(action -> action.getSetDarkModeBuilder().setOn(on));
  }

  /** Turns airplane mode on or off. */
  public ActResponse setAirplaneMode(boolean on) {
    return calls.act(action -> action.getSetAirplaneModeBuilder().setOn(on));
  }

  /** Turns the flashlight on or off. */
  public ActResponse setFlashlight(boolean on) {
    return calls.act(action -> action.getSetFlashlightBuilder().setOn(on));
  }

  /** Turns the flashlight on or off, where its tile has another name than in English. */
  public ActResponse setFlashlight(boolean on, String tile) {
    return calls.act(action -> action.getSetFlashlightBuilder().setOn(on).setTile(tile));
  }

  /** Wakes the display, or puts it to sleep. */
  public ActResponse setDisplay(boolean awake) {
    return calls.act(action -> action.getSetDisplayBuilder().setAwake(awake));
  }

  /** Puts text on the clipboard. */
  public ActResponse setClipboard(String text) {
    return calls.act(action -> action.getSetClipboardBuilder().setText(text));
  }

  /** Sets the volume of music. */
  public ActResponse setVolume(int level) {
    return setVolume(level, AudioStream.AUDIO_STREAM_MUSIC);
  }

  /** Sets a volume. {@link #state} gives its range. */
  public ActResponse setVolume(int level, AudioStream stream) {
    return calls.act(action -> action.getSetVolumeBuilder().setLevel(level).setAudioStream(stream));
  }

  /** Vibrates for 0.3 s. */
  public ActResponse vibrate() {
    return calls.act(action -> action.setVibrate(VibrateAction.getDefaultInstance()));
  }

  /** Vibrates for this long. */
  public ActResponse vibrate(Duration time) {
    return calls.act(action -> action.getVibrateBuilder().setDuration(Durations.toProto(time)));
  }

  /** Posts a notification. */
  public ActResponse showNotification(String text) {
    return showNotification(text, "", "");
  }

  /** Posts a notification, in place of an earlier one with the same tag. */
  public ActResponse showNotification(String text, String title, String tag) {
    return calls.act(
        action -> action.getShowNotificationBuilder().setText(text).setTitle(title).setTag(tag));
  }

  /** Gives the phone a mock location, in degrees. */
  public ActResponse setLocation(double latitude, double longitude) {
    return calls.act(
        action -> action.getSetLocationBuilder().setLatitude(latitude).setLongitude(longitude));
  }

  /** Brings back the real location. */
  public ActResponse clearLocation() {
    return calls.act(action -> action.setSetLocation(SetLocationAction.getDefaultInstance()));
  }

  /** Sets the HTTP proxy to HOST:PORT, as the phone would reach it. Empty means none. */
  public ActResponse setProxy(String address) {
    return calls.act(action -> action.getSetProxyBuilder().setAddress(address));
  }

  /** Lets the phone's apps reach this port of this machine at their own localhost. */
  public ReversedPort reverse(int port) {
    return reverse(port, port);
  }

  /**
   * Joins a port of the phone, or any if it is 0, to a port of this machine. It needs a lease, and
   * ends with it.
   */
  public ReversedPort reverse(int port, int localPort) {
    return ReversedPort.open(calls, port, localPort);
  }

  /**
   * Taps this whenever it shows during a wait or an action, up to three times. It needs a lease.
   */
  public void addRule(Locator when) {
    addRule(when, when);
  }

  /** Taps {@code tap} whenever {@code when} shows during a wait or an action, up to three times. */
  public void addRule(Locator when, Locator tap) {
    calls.target.changeRules(
        rules -> rules.addRulesBuilder().setWhen(when.selector()).setTap(tap.selector()));
  }

  /** Adds a rule that fires up to this many times. Each change starts every rule's count again. */
  public void addRule(Locator when, Locator tap, int limit) {
    calls.target.changeRules(
        rules ->
            rules
                .addRulesBuilder()
                .setWhen(when.selector())
                .setTap(tap.selector())
                .setLimit(limit));
  }

  /** Removes the rules that {@code addRule} added. */
  public void clearRules() {
    calls.target.changeRules(SetRulesRequest.Builder::clearRules);
  }

  /** Answers "Wait" when Android says that any app but this is not responding. It needs a lease. */
  public void setAppUnderTest(String app) {
    calls.target.changeRules(rules -> rules.setAppUnderTest(app));
  }

  /** Does any action of the API, once. */
  public ActResponse act(UiAction action) {
    return calls.act(empty -> empty.mergeFrom(action));
  }

  /** Waits until any one of these holds. After a restart of the service, its time starts again. */
  public WaitResult waitFor(Expectation... until) {
    return calls.waitFor(until);
  }

  /** Runs steps in one turn, within 120 s. */
  public BatchResponse batch(List<Step> steps) {
    return calls.batch(BatchRequest.newBuilder().addAllSteps(steps));
  }

  /** Runs steps in one turn, within this time. */
  public BatchResponse batch(List<Step> steps, Duration timeout) {
    return calls.batch(
        BatchRequest.newBuilder().addAllSteps(steps).setTimeout(Durations.toProto(timeout)));
  }

  /** Returns a PNG picture of the screen. */
  public byte[] screenshot() {
    return calls.screenshot(ScreenshotRequest.getDefaultInstance()).getImage().toByteArray();
  }

  /** Returns the screen's hierarchy as XML. */
  public String dump() {
    return calls.dump();
  }

  /**
   * Reads these sections or, with none, all but the clipboard and notifications. A section that the
   * phone cannot give is a failure.
   */
  public ReadStateResponse state(StateSection... sections) {
    return Readings.state(calls, List.of(sections));
  }

  /** Returns the text on the clipboard. */
  public String clipboard() {
    return state(StateSection.STATE_SECTION_CLIPBOARD).getClipboard().getText();
  }

  /** Returns the notifications that are shown, the newest first. */
  public List<Notification> notifications() {
    return state(StateSection.STATE_SECTION_NOTIFICATIONS).getNotifications().getShownList();
  }

  /**
   * Waits for a notification with this in its text or title. Its {@code match} is the regex's first
   * group.
   */
  public Notification waitForNotification(Pattern regex) {
    return waitForNotification(regex, "", null);
  }

  /**
   * Waits for a notification from this app, or any if it is empty, that is no older than {@code
   * maxAge}, or of any age if that is null.
   */
  public Notification waitForNotification(Pattern regex, String app, Duration maxAge) {
    var until = Expectation.newBuilder().setCondition(Condition.CONDITION_NOTIFICATION);
    var filter = until.getNotificationBuilder().setRegex(Selectors.regex(regex)).setPackage(app);
    if (maxAge != null) {
      filter.setMaxAge(Durations.toProto(maxAge));
    }
    return waitFor(until.build()).getNotification();
  }

  /** Returns the log, as far back as the phone has it. */
  public List<LogEntry> logs() {
    return logs(WatchLogsRequest.getDefaultInstance());
  }

  /** Returns the entries of the log that fit this request's package, level, tags and time. */
  public List<LogEntry> logs(WatchLogsRequest filter) {
    return Readings.logs(calls, filter);
  }

  /** Returns a file on the phone. */
  public byte[] readFile(String path) {
    return PhoneFiles.read(calls, path);
  }

  /** Returns a file on the phone, as text. */
  public String readFile(String path, Charset charset) {
    return new String(readFile(path), charset);
  }

  /** Creates or replaces a file on the phone. */
  public UploadFileResponse writeFile(String path, byte[] content) {
    return PhoneFiles.write(calls, path, content);
  }

  /** Creates or replaces a file on the phone, with text in UTF-8. */
  public UploadFileResponse writeFile(String path, String text) {
    return writeFile(path, text.getBytes(StandardCharsets.UTF_8));
  }

  /** Lists all of a folder on the phone, in order of path. */
  public List<FileInfo> listFiles(String folder) {
    return PhoneFiles.list(calls, folder);
  }

  /** Starts to record the screen, for up to 10 minutes. */
  public void startRecording() {
    Recordings.start(calls, StartRecordingRequest.newBuilder());
  }

  /** Starts to record the screen, for up to this long. */
  public void startRecording(Duration limit) {
    Recordings.start(
        calls, StartRecordingRequest.newBuilder().setMaxDuration(Durations.toProto(limit)));
  }

  /**
   * Ends the recording, and returns the files written. A phone that records in parts gives {@code
   * video.mp4}, {@code video-2.mp4} and so on.
   */
  public List<Path> stopRecording(Path file) throws IOException {
    return Recordings.save(calls, Recordings.stop(calls), file);
  }

  /**
   * Writes a failure's evidence into a folder: the files that its task kept of this phone or, if
   * there are none, a picture and the tree of the screen as it is now.
   */
  public void saveEvidence(Throwable failure, Path folder) throws IOException {
    EvidenceFiles.save(this, failure, folder);
  }

  Phone watchedBy(CrashWatch watch) {
    var more = Stream.concat(calls.watches.stream(), Stream.of(watch)).toList();
    return new Phone(calls.with(copy -> copy.watches = more));
  }
}
