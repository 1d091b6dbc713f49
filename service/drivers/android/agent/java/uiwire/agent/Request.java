package uiwire.agent;

import android.util.JsonReader;
import android.util.JsonToken;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import uiwire.agent.Failure.Code;

/** A JSON object from the client. Whatever is malformed, missing or mistyped is a bad request. */
final class Request {
  private static final int MAX_DEPTH = 8;

  private final Map<String, Object> fields = new HashMap<>();

  private Request() {}

  // JsonReader, because org.json accepts much that is not JSON.
  static Request parse(byte[] bytes) throws Failure {
    try {
      String json = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      JsonReader reader = new JsonReader(new StringReader(json));
      Object value = read(reader, 0);
      if (value instanceof Request && reader.peek() == JsonToken.END_DOCUMENT) {
        return (Request) value;
      }
    } catch (IOException | RuntimeException e) {
      // Its message quotes the request, so it is not passed on.
    }
    throw bad("the request is not one JSON object in UTF-8");
  }

  private static Object read(JsonReader reader, int depth) throws IOException, Failure {
    if (depth > MAX_DEPTH) {
      throw bad("the request is nested too deeply");
    }
    switch (reader.peek()) {
      case BEGIN_OBJECT:
        Request object = new Request();
        for (reader.beginObject(); reader.hasNext(); ) {
          object.fields.put(reader.nextName(), read(reader, depth + 1));
        }
        reader.endObject();
        return object;
      case BEGIN_ARRAY:
        List<Object> list = new ArrayList<>();
        for (reader.beginArray(); reader.hasNext(); ) {
          list.add(read(reader, depth + 1));
        }
        reader.endArray();
        return list;
      case BOOLEAN:
        return reader.nextBoolean();
      case NUMBER:
        return reader.nextDouble();
      default:
        return reader.nextString();
    }
  }

  static Failure bad(String message) {
    return new Failure(Code.BAD_REQUEST, message);
  }

  static <T> T as(Class<T> type, Object value, String name) throws Failure {
    if (!type.isInstance(value)) {
      throw bad(name + " is missing or has the wrong type");
    }
    return type.cast(value);
  }

  static float asFloat(Object value, String name) throws Failure {
    float number = as(Double.class, value, name).floatValue();
    if (Float.isInfinite(number)) {
      throw bad(name + " is out of range");
    }
    return number;
  }

  /** Refuses any other field, since a misspelt "expect" would silently drop a check. */
  void allow(String... names) throws Failure {
    if (!Arrays.asList(names).containsAll(fields.keySet())) {
      throw bad("the only fields allowed here are " + Arrays.toString(names));
    }
  }

  boolean has(String name) {
    return fields.containsKey(name);
  }

  <T> T get(String name, Class<T> type) throws Failure {
    return as(type, fields.get(name), name);
  }

  float getFloat(String name) throws Failure {
    return asFloat(fields.get(name), name);
  }

  int getInt(String name) throws Failure {
    double number = get(name, Double.class);
    if (number < 0 || number != (int) number) {
      throw bad(name + " is not a whole number in range");
    }
    return (int) number;
  }
}
