package uiwire.framework;

import android.graphics.Bitmap;
import android.graphics.Canvas;
import android.graphics.Color;
import android.graphics.Rect;
import android.hardware.display.DisplayManagerGlobal;
import android.view.Display;
import android.view.DisplayInfo;
import android.view.View;
import android.view.ViewRootImpl;
import android.view.WindowManager.LayoutParams;
import android.view.WindowManagerGlobal;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.robolectric.shadow.api.Shadow;
import org.robolectric.shadows.ShadowViewRootImpl;
import org.robolectric.util.ReflectionHelpers;

/** The window manager's part: which windows are up, in what order, and which has focus. */
final class WindowStack {
  record Window(int id, ViewRootImpl root, Rect bounds, int flags) {
    boolean has(int flag) {
      return (flags & flag) != 0;
    }

    boolean focusable() {
      return !has(LayoutParams.FLAG_NOT_FOCUSABLE);
    }

    /** Whether it takes the touches outside itself too. */
    boolean modal() {
      return focusable() && !has(LayoutParams.FLAG_NOT_TOUCH_MODAL);
    }
  }

  private static volatile List<Window> topDown = List.of();

  private WindowStack() {}

  /** The windows that a touch can reach, from the top. Android reports only these. */
  static List<Window> reachable() {
    List<Window> windows = new ArrayList<>();
    for (Window window : topDown) {
      if (!window.has(LayoutParams.FLAG_NOT_TOUCHABLE)) {
        windows.add(window);
        if (window.modal()) {
          break;
        }
      }
    }
    return windows;
  }

  static Window focused() {
    return topDown.stream().filter(Window::focusable).findFirst().orElse(null);
  }

  /** Catches up with the windows that the app has added, moved or removed. */
  static void update() {
    List<Window> now = new ArrayList<>();
    List<ViewRootImpl> roots =
        ReflectionHelpers.getField(WindowManagerGlobal.getInstance(), "mRoots");
    for (ViewRootImpl root : roots.reversed()) {
      View view = root.getView();
      if (view != null && view.isShown() && view.getWidth() > 0) {
        int[] at = new int[2];
        view.getLocationOnScreen(at);
        Rect bounds = new Rect(at[0], at[1], at[0] + view.getWidth(), at[1] + view.getHeight());
        int flags = ((LayoutParams) view.getLayoutParams()).flags;
        now.add(new Window(view.getAccessibilityWindowId(), root, bounds, flags));
      }
    }
    if (now.equals(topDown)) {
      return;
    }
    topDown = now;
    Window focused = focused();
    for (Window window : now) {
      Shadow.<ShadowViewRootImpl>extract(window.root).callWindowFocusChanged(window == focused);
    }
    AccessibilityRouter.windowsChanged();
  }

  static byte[] screenshot() {
    DisplayInfo display =
        DisplayManagerGlobal.getInstance().getDisplayInfo(Display.DEFAULT_DISPLAY);
    Bitmap bitmap =
        Bitmap.createBitmap(display.logicalWidth, display.logicalHeight, Bitmap.Config.ARGB_8888);
    Canvas canvas = new Canvas(bitmap);
    canvas.drawColor(Color.BLACK);
    for (Window window : topDown.reversed()) {
      if (window.has(LayoutParams.FLAG_DIM_BEHIND)) {
        canvas.drawColor(Color.argb(150, 0, 0, 0));
      }
      canvas.save();
      canvas.translate(window.bounds.left, window.bounds.top);
      // Nothing here runs the animation that ticks a checkbox.
      window.root.getView().jumpDrawablesToCurrentState();
      window.root.getView().draw(canvas);
      canvas.restore();
    }
    ByteArrayOutputStream png = new ByteArrayOutputStream();
    bitmap.compress(Bitmap.CompressFormat.PNG, 100, png);
    bitmap.recycle();
    return png.toByteArray();
  }
}
