#include <iostream>

#include <spillway/configure.hpp>
#include <spillway/connection_pool.hpp>
#include <spillway/json.hpp>
#include <spillway/server.hpp>
#include <spillway/this_thread.hpp>

#include "database.hpp"

struct Note {
  std::string text;
};
SPILLWAY_JSON(Note, text)

int main(int argc, char** argv) try {
  std::string path = "notes.db";
  spillway::Duration latency{};
  spillway::Server server(spillway::configure(
      argc, argv, {.admin_listen = "127.0.0.1:9464", .pool = {.max = 16, .queue = 32}},
      {.settings = {spillway::never_empty(spillway::setting("db", path, "The SQLite file")),
                    spillway::setting("latency", latency, "Added to each read, as by a distant database")}}));

  Database(path).run("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL)");
  spillway::ConnectionPool<Database> connections(
      server.add_downstream({.name = "db", .capacity = 4}),
      {.open = [&](const std::stop_token&) { return std::make_unique<Database>(path); }});

  server.post("/notes", [&](const spillway::Request& request) {
    const auto note = spillway::read_json<Note>(request);
    const auto db = connections.acquire(request.stop_token());
    if (!request.point_of_no_return()) throw spillway::Stopped();
    const auto id = db->run("INSERT INTO notes (text) VALUES (?) RETURNING id", note.text);
    return spillway::json(note, 201).set_header("Location", "/notes/" + id.value());
  });

  server.get("/notes/{id}", [&](const spillway::Request& request) {
    const auto id = std::to_string(request.param<int>("id"));
    const auto db = connections.acquire(request.stop_token());
    spillway::this_thread::sleep_for(latency, request.stop_token());
    const auto text = db->run("SELECT text FROM notes WHERE id = ?", id);
    if (!text) return spillway::problem({404, "no_such_note", "there is no note " + id});
    return spillway::json(Note{*text});
  });

  server.run();
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
