package com.example.demo;

import android.graphics.Color;
import android.graphics.Rect;
import android.text.InputFilter;
import android.view.GestureDetector;
import android.view.MotionEvent;
import android.view.ScaleGestureDetector;
import android.view.View;
import android.widget.Button;
import android.widget.CheckBox;
import android.widget.TextView;
import android.widget.Toast;

/** Awkward controls, which say in a status line what Android's gesture detectors saw. */
final class PlaygroundScreen {
  private static final int SLIDE_PIXELS = 500;
  private static final long SLIDE_MS = 500;

  private final Page page;
  private final TextView status;

  PlaygroundScreen(Page page) {
    this.page = page;
    page.title("Playground");
    status = page.label("status", "nothing yet", Page.band(280, 80));
  }

  void build() {
    page.field("notes", "Notes", Page.left(400));
    page.field("code", "Code", Page.right(400))
        .setFilters(new InputFilter[] {new InputFilter.LengthFilter(4)});
    reporter("disabled", "Disabled", Page.left(560)).setEnabled(false);
    CheckBox stuck = page.add("stuck", new CheckBox(page.context), Page.right(560));
    stuck.setText("Stuck");
    stuck.setOnClickListener(view -> stuck.setChecked(false));
    reporter("", "Twin", Page.left(720));
    reporter("", "Twin", Page.right(720));
    reporter("half", "Half hidden", Page.band(880, 120));
    reporter("buried", "Buried", Page.right(1040));
    reporter("advert", "Advert", new Rect(400, 860, 1080, 1180)).setBackgroundColor(Color.YELLOW);
    Button slide = page.button("slide", "Slide", Page.left(1200), () -> {});
    page.button(
        "toast",
        "Save",
        Page.right(1200),
        () -> Toast.makeText(page.context, "Saved", Toast.LENGTH_LONG).show());
    Button mover = reporter("mover", "Mover", new Rect(48, 1360, 248, 1480));
    slide.setOnClickListener(
        view -> {
          mover.setTranslationX(SLIDE_PIXELS);
          mover.animate().translationX(0).setDuration(SLIDE_MS);
        });
    cardAndBin();
    reporter("pad", "Pad", Page.band(1700, 500));
  }

  private void cardAndBin() {
    Rect from = Page.left(1520);
    Rect bin = Page.right(1520);
    Reporter touches = new Reporter("Card");
    page.button("card", "Card", from, () -> {})
        .setOnTouchListener(
            (view, event) -> {
              touches.onTouch(view, event);
              int x = from.left + (int) event.getX();
              int y = from.top + (int) event.getY();
              if (event.getAction() == MotionEvent.ACTION_UP && !from.contains(x, y)) {
                status.setText(bin.contains(x, y) ? "Card is in the Bin" : "Card fell");
              }
              return true;
            });
    page.label("bin", "Bin", bin);
  }

  private Button reporter(String id, String text, Rect bounds) {
    Button button = page.button(id, text, bounds, () -> {});
    button.setOnTouchListener(new Reporter(text));
    return button;
  }

  private final class Reporter extends GestureDetector.SimpleOnGestureListener
      implements View.OnTouchListener {
    private final String name;
    private final GestureDetector gestures = new GestureDetector(page.context, this);
    private final ScaleGestureDetector pinches =
        new ScaleGestureDetector(
            page.context,
            new ScaleGestureDetector.SimpleOnScaleGestureListener() {
              @Override
              public boolean onScale(ScaleGestureDetector pinch) {
                report(pinch.getScaleFactor() < 1 ? "pinch in" : "pinch out");
                return false; // So that the factor stays relative to the start.
              }
            });
    private boolean severalFingers;

    Reporter(String name) {
      this.name = name;
      pinches.setQuickScaleEnabled(false);
    }

    private boolean report(String gesture) {
      status.setText(gesture + " on " + name);
      return true;
    }

    @Override
    public boolean onTouch(View view, MotionEvent event) {
      severalFingers &= event.getAction() != MotionEvent.ACTION_DOWN;
      severalFingers |= event.getPointerCount() > 1;
      gestures.onTouchEvent(event);
      pinches.onTouchEvent(event);
      return true;
    }

    @Override
    public boolean onSingleTapUp(MotionEvent event) {
      return report("tap");
    }

    @Override
    public boolean onDoubleTap(MotionEvent event) {
      return report("double tap");
    }

    @Override
    public void onLongPress(MotionEvent event) {
      report("long press");
    }

    @Override
    public boolean onScroll(MotionEvent from, MotionEvent to, float stepX, float stepY) {
      float x = to.getX() - from.getX();
      float y = to.getY() - from.getY();
      String way = Math.abs(x) > Math.abs(y) ? (x > 0 ? "right" : "left") : (y > 0 ? "down" : "up");
      return severalFingers || report("swipe " + way);
    }
  }
}
