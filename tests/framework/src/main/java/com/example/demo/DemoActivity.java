package com.example.demo;

import android.app.Activity;
import android.app.AlertDialog;
import android.graphics.Rect;
import android.os.Bundle;
import android.os.SystemClock;
import android.text.InputType;
import android.widget.Button;
import android.widget.CheckBox;
import android.widget.EditText;
import android.widget.ProgressBar;
import android.widget.TextView;
import java.util.ArrayList;
import java.util.List;

/** The demo app: one activity that swaps its screens. */
public final class DemoActivity extends Activity {
  static final String PACKAGE = "com.example.demo";

  private static final String PASSWORD = "correct horse";
  private static final long LOGIN_MS = 600;

  private final SettingsScreen settings = new SettingsScreen();
  private final List<Runnable> windowClosers = new ArrayList<>();
  private String screen;
  private String email = "";
  private boolean remember;
  private boolean wrongPassword;
  private boolean permissionAsked;

  // With no compiled manifest, Robolectric would name the package after itself.
  @Override
  public String getPackageName() {
    return PACKAGE;
  }

  @Override
  public String getOpPackageName() {
    return PACKAGE;
  }

  @Override
  protected void onCreate(Bundle state) {
    setTheme(android.R.style.Theme_Material_Light_NoActionBar);
    super.onCreate(state);
    show("login");
  }

  @Override
  protected void onDestroy() {
    closeWindows();
    super.onDestroy();
  }

  // There is no launcher to go back to.
  @Override
  public void onBackPressed() {
    if (!screen.equals("login")) {
      show("home");
    }
  }

  public void show(String name) {
    Page page = new Page(this);
    closeWindows();
    switch (name) {
      case "login" -> login(page);
      case "loading" -> loading(page);
      case "home" -> home(page);
      case "permission" -> {
        home(page);
        ask("Allow Demo to send you notifications?", "Don’t allow", "Allow", () -> {});
      }
      case "settings" -> settings.build(page);
      case "playground" -> new PlaygroundScreen(page).build();
      case "widgets" -> new WidgetsScreen(this, page).build();
      case "feed" -> feed(page);
      case "stopwatch" -> stopwatch(page);
      case "grid" -> new LargeScreens(page).grid();
      case "cards" -> new LargeScreens(page).cards();
      case "recycling-list" -> new LargeScreens(page).recyclingList();
      case "scrolling-list" -> new LargeScreens(page).scrollingList();
      case "deep" -> new LargeScreens(page).deep();
      default -> OddTrees.build(name, page);
    }
    screen = name;
    setContentView(page.layout);
  }

  /** Takes what dismisses a dialog or popup, to call when the screen goes. */
  void closeWithScreen(Runnable closer) {
    windowClosers.add(closer);
  }

  private void closeWindows() {
    windowClosers.forEach(Runnable::run);
    windowClosers.clear();
  }

  void ask(String question, String no, String yes, Runnable onYes) {
    AlertDialog dialog =
        new AlertDialog.Builder(this)
            .setMessage(question)
            .setNegativeButton(no, null)
            .setPositiveButton(yes, (source, which) -> onYes.run())
            .show();
    dialog.getButton(AlertDialog.BUTTON_NEGATIVE).setAllCaps(false);
    dialog.getButton(AlertDialog.BUTTON_POSITIVE).setAllCaps(false);
    closeWithScreen(dialog::dismiss);
  }

  private void login(Page page) {
    page.title("Demo account");
    EditText address = page.field("email", "Email", Page.band(450, 140));
    address.setInputType(InputType.TYPE_CLASS_TEXT | InputType.TYPE_TEXT_VARIATION_EMAIL_ADDRESS);
    address.setText(email);
    EditText password = page.field("password", "Password", Page.band(640, 140));
    password.setInputType(InputType.TYPE_CLASS_TEXT | InputType.TYPE_TEXT_VARIATION_PASSWORD);
    CheckBox box = page.add("remember", new CheckBox(this), Page.band(830, 110));
    box.setText("Remember me");
    box.setChecked(remember);
    box.setOnCheckedChangeListener((view, checked) -> remember = checked);
    Button submit =
        page.button(
            "submit",
            "Sign in",
            Page.band(1100, 140),
            () -> {
              email = address.getText().toString();
              wrongPassword = !PASSWORD.contentEquals(password.getText());
              show("loading");
            });
    submit.setEnabled(false);
    AfterEdit enable = text -> submit.setEnabled(address.length() > 0 && password.length() > 0);
    address.addTextChangedListener(enable);
    password.addTextChangedListener(enable);
    if (wrongPassword) {
      page.label("error", "Wrong email or password", Page.band(1290, 80));
    }
  }

  private void loading(Page page) {
    page.add("spinner", new ProgressBar(this), new Rect(470, 1000, 610, 1140));
    page.label("", "Signing in…", Page.band(1180, 80));
    page.layout.postDelayed(
        () -> {
          if (page.layout.isAttachedToWindow()) {
            show(wrongPassword ? "login" : permissionAsked ? "home" : "permission");
            permissionAsked |= !wrongPassword;
          }
        },
        LOGIN_MS);
  }

  private void home(Page page) {
    page.label("greeting", "Welcome", Page.band(150, 120)).setTextSize(24);
    page.button("", "Settings", Page.band(400, 140), () -> show("settings"));
    page.button("", "Playground", Page.band(580, 140), () -> show("playground"));
    page.button("", "Feed", Page.band(760, 140), () -> show("feed"));
    page.button("", "Stopwatch", Page.band(940, 140), () -> show("stopwatch"));
    page.button(
        "",
        "Sign out",
        Page.band(1120, 140),
        () -> ask("Leave this account?", "Cancel", "Leave", () -> show("login")));
    page.button("", "Widgets", Page.band(1300, 140), () -> show("widgets"));
  }

  // More nodes than one query to the app returns.
  private void feed(Page page) {
    page.label("banner", "News", Page.band(150, 120));
    for (int i = 0; i < 49; i++) {
      Page story = new Page(this);
      story.label("headline", "Story " + (i + 1), new Rect(0, 0, 540, 40)).setTextSize(9);
      story.button("open", "Open", new Rect(540, 0, 1080, 38), () -> {}).setTextSize(9);
      page.add("story", story.layout, new Rect(0, 300 + 40 * i, 1080, 340 + 40 * i));
    }
  }

  private void stopwatch(Page page) {
    page.title("Stopwatch");
    TextView time = page.label("time", "0", Page.band(600, 200));
    time.post(() -> tick(time));
  }

  private static void tick(TextView time) {
    if (time.isAttachedToWindow()) {
      time.setText(Long.toString(SystemClock.uptimeMillis()));
      time.postOnAnimation(() -> tick(time));
    }
  }
}
