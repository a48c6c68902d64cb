import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** What the Java peers share. The servlets themselves differ: one is javax, the other jakarta. */
final class Peer {
  static final String HOST = "127.0.0.1";
  static final String KEY_STORE_PASSWORD = "benchmark";
  static final int BACKLOG = 4096;
  static final int BULK_BUFFER = 64 << 10;

  /**
   * {@code WORKERS [QUEUE | bulk | tls KEY_STORE]}. Bulk gives each connection buffers that suit large
   * bodies, and would be a burden with thousands of connections.
   */
  record Settings(int workers, String mode, String keyStore) {
    static Settings of(String[] arguments) {
      return new Settings(
          Integer.parseInt(arguments[0]), arguments.length > 1 ? arguments[1] : "", arguments[arguments.length - 1]);
    }

    boolean bounded() {
      return mode.matches("\\d+");
    }

    int queue() {
      return Integer.parseInt(mode);
    }

    boolean bulk() {
      return mode.equals("bulk");
    }

    boolean tls() {
      return mode.equals("tls");
    }

    void announce(int port) {
      System.out.println("listening on " + (tls() ? "https" : "http") + "://" + HOST + ":" + port);
    }
  }

  record Reply(int status, String type, byte[] body) {
    Reply(int status, String body) {
      this(status, "text/plain; charset=utf-8", body.getBytes(StandardCharsets.UTF_8));
    }
  }

  public record Greeting(String message) {}

  private static final Reply HELLO = new Reply(200, "Hello, World!");
  private static final Reply NOT_FOUND = new Reply(404, "Not found");
  private static final ObjectWriter JSON = new ObjectMapper().writerFor(Greeting.class);
  private static final Semaphore PLACES = new Semaphore(20, true);

  private Peer() {}

  /** Serves /hello, /json, /sleep, /cpu, /db and /users/{user}/posts/{post}, blocking the calling thread. */
  static Reply handle(String path, String query) throws IOException {
    return switch (path) {
      case "/hello" -> HELLO;
      case "/json" -> new Reply(200, "application/json", JSON.writeValueAsBytes(new Greeting("Hello, World!")));
      case "/sleep" -> sleep(millisecondsIn(query));
      case "/cpu" -> compute(millisecondsIn(query));
      case "/db" -> query(millisecondsIn(query));
      default -> describePost(path.split("/"));
    };
  }

  static Reply echo(InputStream input, int length) throws IOException {
    byte[] body = new byte[length];
    input.readNBytes(body, 0, length);
    return new Reply(200, "application/octet-stream", body);
  }

  private static Reply describePost(String[] segments) {
    if (segments.length != 5 || !segments[1].equals("users") || !segments[3].equals("posts")) return NOT_FOUND;
    return new Reply(200, "Post " + segments[4] + " of " + segments[2]);
  }

  private static long millisecondsIn(String query) {
    int end = query.indexOf('&');
    return Long.parseLong(query, "ms=".length(), end < 0 ? query.length() : end, 10);
  }

  private static Reply compute(long milliseconds) {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long until = threads.getCurrentThreadCpuTime() + TimeUnit.MILLISECONDS.toNanos(milliseconds);
    while (threads.getCurrentThreadCpuTime() < until) Thread.onSpinWait();
    return new Reply(200, "Computed");
  }

  private static Reply query(long milliseconds) {
    try {
      if (!PLACES.tryAcquire(2, TimeUnit.SECONDS)) return new Reply(504, "No place");
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return new Reply(500, "Interrupted");
    }
    try {
      return sleep(milliseconds);
    } finally {
      PLACES.release();
    }
  }

  private static Reply sleep(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
      return new Reply(200, "Slept");
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return new Reply(500, "Interrupted");
    }
  }
}
