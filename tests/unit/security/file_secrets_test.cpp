#include "security/file_secrets.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "security/redactor.hpp"
#include "security/samples.hpp"

namespace engine::security {
namespace {

/// What is left of `printed` once the file's secrets are masked, with `#` for a mask.
std::string masked(const fs::path& file, std::string_view content, std::string_view printed) {
  std::string text =
      mask_values(printed, std::make_shared<scan::KnownValues>(secrets_in_file(file, content)));
  for (auto at = text.find("[REDACTED:"); at != std::string::npos; at = text.find("[REDACTED:")) {
    text.replace(at, text.find(']', at) - at + 1, "#");
  }
  return text;
}

std::string masked(const fs::path& file, std::string_view content) {
  return masked(file, content, content);
}

TEST(FileSecrets, ReadsAnEnvFileAsPeopleSaveIt) {
  EXPECT_EQ(masked(".env",
                   "\uFEFFAPI_KEY=first-one\r\n\r\nexport db_password = \"two words\" # old\r\n"
                   "# OLD_TOKEN=retired\nSMTP_PASS=p&ss;wörd)\nSECRET_KEY_BASE=abcdefgh # note"),
            "\uFEFFAPI_KEY=#\r\n\r\nexport db_password = \"#\" # old\r\n"
            "# OLD_TOKEN=#\nSMTP_PASS=#\nSECRET_KEY_BASE=# # note");
}

TEST(FileSecrets, LeavesOrdinarySettingsAlone) {
  const std::string content =
      "DEBUG=true\nPORT=3000\nUSE_AUTH=false\nMAX_TOKENS=100000\nTOKEN_TTL=86400000\nKEY_FILE=./a/b.txt\n"
      "AUTH_USERNAME=reporting\nAUTH_URL=https://login.example/auth\nPOSTGRES_PASSWORD=postgres\nAPI_KEY=\n"
      "TOKEN=${OTHER}\nCLIENT_ID=0f3a9c1e-77b2-4d0e-9a51-3c2b1a0f9e8d\nCACHE_KEY=front_page\n"
      "GOOGLE_APPLICATION_CREDENTIALS=keys/robot.json\nAUTH=oauth2\nCACHE_BYPASS=sometimes\n"
      "TLS_KEY=/etc/tls/site1\nSECRET_ID=prod/database\nFEED=http://host:8000/users/@ana\n";
  EXPECT_EQ(masked(".env", content), content);
}

TEST(FileSecrets, AValueThatCouldBeAnythingNeedsItsLabel) {
  const std::string content =
      "DB_USER=bookshop\nDB_PASSWORD=bookshop\nPIN_SECRET=4711\nURL=pg://app:abc@db\n";
  EXPECT_EQ(masked(".env", content), "DB_USER=bookshop\nDB_PASSWORD=#\nPIN_SECRET=#\nURL=pg://app:#@db\n");
  EXPECT_EQ(masked(".env", content, "bookshop 4711 abc"), "bookshop 4711 abc");
}

TEST(FileSecrets, FindsASecretInsideALongerValue) {
  const std::vector<SecretSample> samples{
      {"SQL_CONN=\"Server=db;User Id=sa; Password=", "Otter5521z", ";\"", ""},
      {"SQL=Password=", "Lynx3391k", ";Server=db", ""},
      {"JAVA_OPTS=-Xmx1g -Ddb.password=", "Moose7712w", " -server", ""},
      {"AUTH_HEADER=Bearer ", "9f8e7d6c5b4a39281706f5e4", "", ""},
      {R"(CFG={"password":")", "Stoat4412m", "\"}", ""},
      {"DBPASS=", "Heron8812q", "", ""},
      {"URL=postgres://app:", "aB3/xY9+kq7Z", "@db/shop", ""},
      {"URL=postgres://app:", "31/xY9+kq7Z", "@db/shop", ""},
      {"DSN=app:", "Tiger4471x", "@tcp(db:3306)/shop", ""},
      {"DB=jdbc:oracle:thin:scott/", "Badger991p", "@db:1521/x", ""},
      {"ALERTS=https://chat.example/hooks/", material(30), "?wait=true", ""},
      {"VAULT_SECRET_ID=", "7c1e2f90-aa41-4b7e-9d35-0f6f3c2b8e11", "", ""},
      {"ENCRYPTION_KEY=", "/k3j2h1g0f9e8d7c6b5a4z3y2x1w", "", ""}};
  for (const SecretSample& sample : samples) {
    EXPECT_EQ(masked(".env", sample.text()), sample.before + "#" + sample.after);
    EXPECT_EQ(masked(".env", sample.text(), "is " + sample.secret), "is #");
  }
  EXPECT_EQ(masked(".env", "A=app:pw@tcp(db)/a\nB=jdbc:oracle:thin:scott/tiger@db\na tiger"),
            "A=app:#@tcp(db)/a\nB=jdbc:oracle:thin:scott/#@db\na tiger");
}

TEST(FileSecrets, WithholdsWhateverAViewMasks) {
  const Secrets none;
  for (const SecretSample& sample : secret_samples()) {
    const std::string content = "# A setting.\n" + sample.text();
    if (!Redactor(none).find(content).empty()) {
      EXPECT_FALSE(masked(".env", content).contains(sample.secret)) << content;
    }
  }
}

TEST(FileSecrets, AWordThatIsNoPasswordNeedsItsLabel) {
  const std::string content =
      "SESSION_COOKIE=session\nAUTH=google\nREDIS_KEY=orders\nTOKEN_STORAGE_KEY=accessToken\n";
  const std::string code = "from shop import session, orders\nimport google.auth\nuser.accessToken\n";
  EXPECT_EQ(masked(".env", content, code), code);
  EXPECT_EQ(masked(".env", content), "SESSION_COOKIE=#\nAUTH=#\nREDIS_KEY=#\nTOKEN_STORAGE_KEY=#\n");
  EXPECT_EQ(masked(".env", "PASSWORD=walrus\nTOKEN=walrus\nKEY=qZxWvKpLmTrB", "walrus qZxWvKpLmTrB"), "# #");
}

TEST(FileSecrets, AShortValueCountsOnlyAsAWholeWord) {
  EXPECT_EQ(masked(".env", "PASSWORD=dragon", "dragon, dragonfly, snapdragon"), "#, dragonfly, snapdragon");
}

TEST(FileSecrets, ReadsTheOtherKindsOfFile) {
  EXPECT_EQ(masked("secrets.yaml", "db:\n  password: two words\n  host: example"),
            "db:\n  password: #\n  host: example");
  EXPECT_EQ(masked("credentials.json", R"({"a":{"clientSecret":"abcdef","name":"example"}})"),
            R"({"a":{"clientSecret":"#","name":"example"}})");
  EXPECT_EQ(masked(".npmrc", "//registry.example/:_authToken=abcdef\n"),
            "//registry.example/:_authToken=#\n");
  EXPECT_EQ(masked(".netrc", "machine a login someone password abcdef\n"),
            "machine a login someone password #\n");
  EXPECT_EQ(masked(".pgpass", "db:5432:shop:app:abcdef\n"), "db:5432:shop:app:#\n");
  EXPECT_EQ(masked("/a/.secrets/db", "swordfish\n"), "#\n");
  EXPECT_EQ(masked("/a/.config/gcloud/active_config", "workplace\n"), "workplace\n");
  EXPECT_EQ(masked(".env", "ODD=ghp_" + material(36)), "ODD=#");
}

TEST(FileSecrets, KnowsEachLineOfAPrivateKey) {
  const std::string first = material(64);
  const std::string second = "A" + material(63);
  for (const std::string separator : {"\n", "\\n"}) {
    const std::string key =
        fmt::format("{1}{0}{2}{0}{3}{0}{4}", separator, armour("BEGIN"), first, second, armour("END"));
    EXPECT_EQ(masked("a.pem", key, fmt::format("3:{}\n2:{}", second, first)), "3:#\n2:#");
  }
}

}  // namespace
}  // namespace engine::security
