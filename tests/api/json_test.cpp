#include <array>
#include <map>

#include "api/colour.hpp"
#include "api/service.hpp"

namespace spillway::test {
namespace {

struct Line {
  std::string item;
  Between<1, 99> count;
  std::optional<Colour> colour;
};
SPILLWAY_JSON(Line, item, count, colour)

struct Basket {
  std::uint64_t id = 0;
  bool paid = false;
  std::vector<Line> lines;
  std::optional<std::map<std::string, float>> prices;
};
SPILLWAY_JSON(Basket, id, paid, lines, prices)

struct Point {
  int x = 0;
  int y = 0;
};
void from_json(const nlohmann::json& source, Point& point) { point = {source.at("x"), source.at("y")}; }
void to_json(Json& target, const Point& point) { target = {{"x", point.x}, {"y", point.y}}; }

template <class Value>
Response repeats(const Request& request) {
  return json(read_json<Value>(request));
}

class JsonBody : public testing::Test {
 protected:
  JsonBody() {
    server.post("/basket", repeats<Basket>);
    server.post("/points", repeats<std::vector<Point>>);
    server.post("/any", repeats<Json>);
  }

  // A good basket, with one member changed.
  Reply post_with(const std::string& pointer, const std::string& value) {
    Json basket = Json::parse(good);
    basket[Json::json_pointer(pointer)] = Json::parse(value);
    return server.ask("POST", "/basket", basket.dump());
  }

  const std::string good =
      R"({"id":18446744073709551615,"paid":true,"lines":[{"item":"tea","count":2,)"
      R"("colour":"green"},{"item":"é","count":99,"colour":null}],"prices":{"tea":1.5}})";
  Service server;
};

TEST_F(JsonBody, GoesIntoTheUsersTypeAndBack) {
  const Reply reply = server.ask("POST", "/basket", good);
  EXPECT_EQ(reply.body, good);
  EXPECT_EQ(reply.header("content-type"), "application/json");
  EXPECT_EQ(server.ask("POST", "/basket", "\xEF\xBB\xBF" + good + "\r\n").body, good);
  EXPECT_EQ(post_with("/unknown", "[1]").body, good);
  EXPECT_EQ(post_with("/lines/0/count", "2.0").body, good);
}

TEST_F(JsonBody, OnlyOptionalMembersMayBeLeftOut) {
  EXPECT_EQ(server.ask("POST", "/basket", R"({"id":1,"paid":false,"lines":[]})").body,
            R"({"id":1,"paid":false,"lines":[],"prices":null})");
  const Reply reply = post_with("/lines/1", R"({"item":"jam"})");
  EXPECT_EQ(reply.verdict(), "400 bad_field");
  EXPECT_EQ(detail_of(reply), "the field 'lines[1].count' is missing");
}

TEST_F(JsonBody, AWrongValueIsNamedAndNeverConverted) {
  const std::vector<std::array<std::string, 3>> faults{{"/id", "-1", "id"},
                                                       {"/id", "18446744073709551616", "id"},
                                                       {"/id", "\"1\"", "id"},
                                                       {"/id", "null", "id"},
                                                       {"/paid", "1", "paid"},
                                                       {"/lines", "{}", "lines"},
                                                       {"/lines/1", "3", "lines[1]"},
                                                       {"/lines/0/item", "5", "lines[0].item"},
                                                       {"/lines/0/count", "1.5", "lines[0].count"},
                                                       {"/lines/0/count", "100", "lines[0].count"},
                                                       {"/lines/0/count", "4294967297", "lines[0].count"},
                                                       {"/lines/0/colour", "0", "lines[0].colour"},
                                                       {"/prices", "[]", "prices"},
                                                       {"/prices/tea", "1e300", "prices.tea"}};
  for (const auto& [pointer, value, field] : faults) {
    EXPECT_EQ(body_or_field(post_with(pointer, value)), "400 " + field) << value;
  }
  EXPECT_EQ(detail_of(server.ask("POST", "/basket", "[]")), "the body must be an object");
}

TEST_F(JsonBody, TextThatIsNotJsonIsToldWhy) {
  const std::vector<std::pair<std::string, std::string>> complaints{
      {"", "line 1, column 1"},
      {"{\n\"a\": 1,}", "line 2"},
      {"{} {}", "expected end of input"},
      {"\"\xFF\"", "UTF-8"},
      {"1e999", "overflow"},
      {std::string("{}\0x", 4), "NUL"},
      {R"({"a":1,"a":2})", "'a' is given more than once"},
      {std::string(100'000, '['), "nested more than 64 deep"}};
  for (const auto& [body, complaint] : complaints) {
    const Reply reply = server.ask("POST", "/any", body);
    EXPECT_EQ(reply.verdict(), "400 bad_json");
    EXPECT_THAT(detail_of(reply), HasSubstr(complaint));
  }
  std::string zeros = "[0";
  while (zeros.size() < 2 * (default_most_json_values - 1)) zeros += ",0";
  EXPECT_EQ(server.ask("POST", "/any", zeros + "]").status, 200);
  EXPECT_EQ(server.ask("POST", "/any", zeros + ",0]").verdict(), "413 body_too_large");
  EXPECT_EQ(server.ask("POST", "/any", std::string(64, '[') + std::string(64, ']')).status, 200);
}

TEST_F(JsonBody, ATypeWithNlohmannsOwnConversionsWorksToo) {
  EXPECT_EQ(server.ask("POST", "/points", R"([{"x":1,"y":2}])").body, R"([{"x":1,"y":2}])");
  const Reply reply = server.ask("POST", "/points", R"([{"x":1,"y":2},{"x":1}])");
  EXPECT_EQ(body_or_field(reply), "400 [1]");
  EXPECT_THAT(detail_of(reply), HasSubstr("'y'"));
}

TEST_F(JsonBody, AFloatIsWrittenWithItsOwnDigits) {
  EXPECT_THAT(post_with("/prices/tea", "0.1").body, HasSubstr(R"({"tea":0.1})"));
  EXPECT_EQ(json(0.1F).body(), "0.1");
  EXPECT_EQ(json({{"a", 0.1F}, {"b", std::vector{0.3F}}, {"c", {std::array{1e-7F}, 0.1}}}).body(),
            R"({"a":0.1,"b":[0.3],"c":[[1e-07],0.1]})");
  EXPECT_EQ(json(double{0.1F}).body(), "0.10000000149011612");
}

TEST_F(JsonBody, NumbersAndEscapesAreReadExactly) {
  const std::string text =
      R"([0.1,2.2250738585072014e-308,1.7976931348623157e+308,0.30000000000000004,-9223372036854775808,"a\n😀"])";
  EXPECT_EQ(server.ask("POST", "/any", text).body, text);
  EXPECT_EQ(server.ask("POST", "/any", R"({"\u0061":["\ud83d\ude00",1e-999]})").body, R"({"a":["😀",0.0]})");
  EXPECT_EQ(server.ask("POST", "/any", R"({"a":1,"\u0061":2})").verdict(), "400 bad_json");
}

// In quadratic time, this would take minutes.
TEST_F(JsonBody, ALargeMapIsWrittenQuickly) {
  Basket basket{.lines = {}, .prices = std::map<std::string, float>()};
  for (int item = 0; item < 100'000; ++item) basket.prices->emplace(std::to_string(item), 1);
  const Duration before = this_thread::cpu_time();
  EXPECT_THAT(json(basket).body(), testing::EndsWith(R"("99999":1.0}})"));
  EXPECT_LT(this_thread::cpu_time() - before, patience);
}

TEST(Between, TakesFractionsIfABoundIsOne) {
  using Temperature = Between<0.0, 2.0>;
  Service server;
  server.post("/", repeats<Temperature>);
  server.get("/", [](const Request& request) { return json(request.query<Between<0, 1.5F>>("t")); });
  for (const char* number : {"0.7", "2.0"}) EXPECT_EQ(server.ask("POST", "/", number).body, number);
  EXPECT_EQ(detail_of(server.ask("POST", "/", "2.01")), "the body must be a number from 0 to 2");
  EXPECT_EQ(server.fetch("/?t=0.7").body, "0.7");
  for (const std::string number : {"-0.1", "1.6", "nan"}) {
    EXPECT_EQ(body_or_field(server.fetch("/?t=" + number)), "400 t");
  }
}

}  // namespace
}  // namespace spillway::test
