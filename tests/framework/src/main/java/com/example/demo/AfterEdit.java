package com.example.demo;

import android.text.Editable;
import android.text.TextWatcher;

/** A TextWatcher that can be a lambda. */
interface AfterEdit extends TextWatcher {
  @Override
  void afterTextChanged(Editable text);

  @Override
  default void beforeTextChanged(CharSequence text, int start, int count, int after) {}

  @Override
  default void onTextChanged(CharSequence text, int start, int before, int count) {}
}
