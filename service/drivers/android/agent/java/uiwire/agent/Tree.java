package uiwire.agent;

import java.util.ArrayList;
import java.util.List;

/** The nodes of one read of the screen, in document order, and their XML. */
final class Tree {
  /** Each window's id, layer and bounds. */
  final List<String> windows;

  private final List<Place> places = new ArrayList<>();
  private StringBuilder xml = new StringBuilder();

  /** A node, and where its descendants are. */
  final class Place {
    private final Node node;
    private final int first = places.size() + 1;
    private int end = first;

    private Place(Node node) {
      this.node = node;
    }

    Node node() {
      return node;
    }

    Tree tree() {
      return Tree.this;
    }

    List<Place> descendants() {
      return places.subList(first, end);
    }
  }

  Tree(List<String> windows) {
    this.windows = windows;
  }

  /** Returns null if there is no such node. */
  Place place(int number) {
    return number < places.size() ? places.get(number) : null;
  }

  /** Starts a node's element. Those that are added before {@link #close} are its descendants. */
  Place open(Node node) {
    Place place = new Place(node);
    places.add(place);
    xml.append(node.startTag).append('>');
    return place;
  }

  void close(Place place) {
    place.end = places.size();
    if (place.end == place.first) {
      xml.insert(xml.length() - 1, '/');
    } else {
      xml.append("</node>");
    }
  }

  void addLeaf(Node node) {
    close(open(node));
  }

  void addMarkup(String markup) {
    xml.append(markup);
  }

  int xmlLength() {
    return xml.length();
  }

  /** Hands over the content of {@code <hierarchy>}, which a remembered tree does not need. */
  String takeXml() {
    String content = xml.toString();
    xml = null;
    return content;
  }
}
