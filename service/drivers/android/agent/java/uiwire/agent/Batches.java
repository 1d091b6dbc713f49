package uiwire.agent;

import android.view.accessibility.AccessibilityCache;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import uiwire.agent.Failure.Code;

/**
 * The nodes that one walk or check has had from the app, which sends each with some descendants.
 *
 * <p>They are moved out of Android's cache, since a node that is in it cannot be asked for again
 * with descendants, and each of its missing children would cost a query.
 */
final class Batches {
  /** The most nodes in one reply. */
  static final int SIZE = 50;

  // Android waits 5 s for an app that hangs.
  private static final long HUNG_NANOS = TimeUnit.SECONDS.toNanos(4);

  private final Automation automation;
  private final ScreenEvents events;
  private final AccessibilityCache cache;
  private final Map<NodeId, AccessibilityNodeInfo> nodes = new HashMap<>();
  private final Set<NodeId> askedAgain = new HashSet<>();
  private int changesSeen;

  // Android sends no descendants while a window scrolls.
  private boolean descendantsCome;

  Batches(Automation automation, ScreenEvents events) {
    this.automation = automation;
    this.events = events;
    this.cache = automation.batchCache();
    this.changesSeen = events.changes();
  }

  AccessibilityNodeInfo root(AccessibilityWindowInfo window) {
    if (cache == null) {
      return window.getRoot();
    }
    automation.clearCache();
    return keep(automation.root(window));
  }

  AccessibilityNodeInfo child(AccessibilityNodeInfo parent, int index) throws Failure {
    if (cache == null) {
      return automation.child(parent, index);
    }
    NodeId id = NodeId.ofChild(parent, index);
    if (get(id) == null
        && isCheaperThroughParent(parent, index)
        && askedAgain.add(NodeId.of(parent))
        && !fetch(NodeId.of(parent))) {
      throw new Failure(Code.UNREADABLE, "the app does not answer");
    }
    AccessibilityNodeInfo child = get(id);
    if (child != null) {
      return child;
    }
    automation.clearCache();
    return keep(automation.child(parent, index));
  }

  /** Asks for a node, its children and then theirs. Returns false if the app hangs. */
  boolean fetch(NodeId id) {
    if (cache == null) {
      return true;
    }
    long start = System.nanoTime();
    automation.clearCache();
    return keep(automation.withChildren(id)) != null || System.nanoTime() - start < HUNG_NANOS;
  }

  /** Returns null unless the node has come since the screen's last event. */
  AccessibilityNodeInfo get(NodeId id) {
    int changes = events.changes();
    if (changes != changesSeen) {
      changesSeen = changes;
      nodes.clear();
      askedAgain.clear();
    }
    return nodes.get(id);
  }

  private boolean isCheaperThroughParent(AccessibilityNodeInfo parent, int index) {
    if (!descendantsCome) {
      return false;
    }
    // Siblings tend to be alike, and one with children needs a query of its own anyway.
    if (index > 0) {
      AccessibilityNodeInfo previous = nodes.get(NodeId.ofChild(parent, index - 1));
      if (previous == null || previous.getChildCount() > 0) {
        return false;
      }
    }
    // Only the first children fit in the parent's reply.
    for (int i = index + 1; i < Math.min(parent.getChildCount(), SIZE - 1); i++) {
      if (!nodes.containsKey(NodeId.ofChild(parent, i))) {
        return true;
      }
    }
    return false;
  }

  private AccessibilityNodeInfo keep(AccessibilityNodeInfo first) {
    if (first != null) {
      Map<NodeId, AccessibilityNodeInfo> batch = new HashMap<>();
      collect(first, batch);
      nodes.putAll(batch);
      if (first.getChildCount() > 0) {
        descendantsCome = batch.size() > 1;
      }
    }
    return first;
  }

  private void collect(AccessibilityNodeInfo node, Map<NodeId, AccessibilityNodeInfo> batch) {
    batch.put(NodeId.of(node), node);
    for (int i = 0; i < node.getChildCount(); i++) {
      NodeId id = NodeId.ofChild(node, i);
      AccessibilityNodeInfo child =
          batch.containsKey(id) ? null : cache.getNode(id.window, id.source);
      if (child != null) {
        collect(child, batch);
      }
    }
  }
}
