#pragma once

#include <string>
#include <vector>

namespace engine::security {

inline const std::string engine_key = "s3-Own_Key+of/the-Engine-7Qx";

/// Made-up key material. Keys are put together at run time so that no scanner takes this file for a leak.
inline std::string material(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text += "Zq7Lm2Xv9Rt4Kp8Wn3Bc6Hd5";
  }
  return text.substr(0, size);
}

inline std::string armour(const std::string& word) {
  return "-----" + word + " RSA PRIVATE KEY-----";
}

struct SecretSample {
  std::string before;
  std::string secret;
  std::string after;
  std::string kind;

  [[nodiscard]] std::string text() const { return before + secret + after; }
};

inline std::vector<SecretSample> secret_samples() {
  const std::string jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + material(43);
  const std::string lines = "\n" + material(64) + "\n" + material(64);
  return {
      {"key ", engine_key, ".", "engine-credential"},
      {"", "sk-ant-api03-" + material(95), "", "anthropic-key"},
      {"use ", "sk-proj-" + material(20) + "_-" + material(80), ", please", "openai-key"},
      {"OPENAI_API_KEY=", "sk-" + material(48), "\n", "openai-key"},
      {"?key=", "AIza" + material(35), "&q=1", "google-key"},
      {"id ", std::string("AKIA") + "IOSFODNN7EXAMPLE", " ", "aws-key"},
      {"aws_secret_access_key = ", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "\n", "secret"},
      {"https://", "ghp_" + material(36), "@github.com/a/b", "github-token"},
      {"line\\n", "github_pat_" + material(22) + "_" + material(59), "\\n", "github-token"},
      {"\x1b[1;31m", std::string("xoxb-") + "1234567890-1234567890-" + material(24), "\x1b[0m",
       "slack-token"},
      {"q=a%20", "sk_live_" + material(24), "", "stripe-key"},
      {"密钥", "npm_" + material(36), "。", "npm-token"},
      {"It is ", jwt, ". Next", "jwt"},
      {"a\n", armour("BEGIN") + lines + "\nAb==\n" + armour("END"), "\nb", "private-key"},
      {"\"", armour("BEGIN") + "\\n" + material(64) + "\\n" + armour("END"), "\\n\"", "private-key"},
      {"", armour("BEGIN") + lines, "\nand there it was cut off.", "private-key"},
      {"-H 'Authorization: Bearer ", material(30), "' x", "authorization"},
      {"Authorization: Basic ", "dXNlcjpwYXNzd29yZA==", "\r\n", "authorization"},
      {"postgres://app:", "p@ss-word", "@db:5432/x", "password"},
      {"redis://:", "hunter", "@cache", "password"},
      {"DB_PASSWORD=", "hunter2", "\n", "password"},
      {"DB_PASSWORD=", "mysecretpassword", " ./start", "password"},
      {"DB_PASSWORD=\"", "it's two words", "\" # set", "password"},
      {"{\\\"password\\\": \\\"", "two words", "\\\"}", "password"},
      {"SMTP_PASS=", "пароль", "。", "password"},
      {"password = ", "swordfish", "\r\n", "password"},
      {"Server=db;Password=", "swordfish", ";Port=1", "password"},
      {"  password: ", "Winter2031", "\n", "password"},
      {"DB_PASSWORD=", "Tr0ub4dor&3xyz", "\n", "password"},
      {"db_password=", "pike&perch99", " next", "password"},
      {"  password: ", "pike&perch99", "\n", "password"},
      {"DB_PASSWORD=", "abc(123)def", "\n", "password"},
      {"./.env:3:DB_PASSWORD=", "ab,cdefgh12", ", then", "password"},
      {"DB_PASSWORD=", "ab,cd" + material(100), "\n", "password"},
      {"DB_PASSWORD=", "hunter2", "&&make", "password"},
      {"DB_PASSWORD=", "hunter2", ",DB_USER=ana", "password"},
      {"/login?password=", "hunter2", "&remember", "password"},
      {"Id=sa; Password=", "hunter2", ";Initial Catalog=x", "password"},
      {"password: ", "marlinfish", " # prod", "password"},
      {"DB_PASSWORD=\"", "+plus sign here", "\"", "password"},
      {"DB_PASSWORD=\"", "my {big} horse", "\"", "password"},
      {"DB_PASSWORD='", "$ecret words", "'", "password"},
      {"db_pass=", "herringbone", "\n", "password"},
      {"DBPASS=", "Heron8812q", "\n", "password"},
      {"DB_PASSWORD_PROD=", "sturgeon", "\n", "password"},
      {"spring.datasource.password=", "my_cod_fish", "\n", "password"},
      {"<password>", "halibut", "</password>", "password"},
      {"My wifi password: ", "sunshine", ".", "password"},
      {"https://", "discord.com/api/webhooks/123456789012345678/" + material(68), "\n", "discord-token"},
      {"mysql --password ", "tr0ub4dor", " db", "password"},
      {"{\"clientSecret\": \"", material(200), "\"}", "secret"},
      {"config[\"api_key\"] = '", "0f3a9c1e-77b2-4d0e-9a51-3c2b1a0f9e8d", "'", "secret"},
      {"The token: ", material(24), ". Keep it.", "secret"},
      {"\u200B", "g\u200Bhp_" + material(10) + "\u2060\u00AD" + material(26), "\u200B ", "github-token"},
      {"é ", "ｓｋ－ａｎｔ－" + material(30) + "ﬁ", " ﬁn", "anthropic-key"},
  };
}

inline std::vector<std::string> ordinary_samples() {
  return {
      "The bearer of this letter has a secret: nobody knows the password.",
      "Wrong password: please try again. name = input(\"Password: \", end=\"\") or login(password=secret)",
      "Reset your password: Settings. To change the password: contact.\nForgot password: Support",
      "password = get_password()\npassword=password\npassword=get_password(1)\nPASSWORD=read(1).strip()",
      "self.password=new_value\nfirst_pass=tokenize\nPASSWORD_FILE=passwords\npassword: Map<u8,u16>",
      R"(line = "DB_PASSWORD="+password+"\n"; PASSWORD="$first $second"; password='$password')",
      "f(a, password=args[1],user=b) PASSWORD=$(cat p1) password=keys[0]; <password>${env.PW}</password>",
      "password: string\n  password: newPassword\nself.password = password\nuse the --password option",
      R"({"password": "Password", "newPassword": "Enter a new password"} PASSWORD=DB_PASSWORD)",
      "sk-SK_translation_2031_Final_v2.json sk-proj-Budget-2031-Final-Draft-For-The-Board ghp_short1234",
      "xoxb-your-bot-token-goes-right-here ASIAPACIFICREGIONALOFFICE SG.SomeVeryLongClassNameHere.method",
      "commit 3d23a9e5b1c04f7a8e6d2c9b0a1f4e7d8c5b2a39 (HEAD -> main)",
      "0f3a9c1e-77b2-4d0e-9a51-3c2b1a0f9e8d msg-5b1c04f7a8e6d2c9 hitl-5b1c04f7a8e6d2c9 conn-5b1c04f7a8e6",
      "call_Zq7Lm2Xv9Rt4Kp8Wn3Bc6Hd5 toolu_01Zq7Lm2Xv9Rt4Kp8Wn3Bc task-Zq7Lm2Xv9Rt4Kp8Wn3Bc6Hd5",
      "pip install sk-learn-is-not-the-name-of-it; npm_config_registry=x; hf_hub_download(repo)",
      "token = lexer.next_token(); password = getpass.getpass(); secret = sha256_digest_v2",
      "api_key=os.environ[\"OPENAI_API_KEY\"], password=password1, token=self.token2",
      "def login(password: str, token: Base64UrlString, secret: Optional[bytes32]): ...",
      "API_KEY=your_api_key_here TOKEN=${GITHUB_TOKEN} PASSWORD=<password123> PWD=/home/user1/app2",
      R"({"max_tokens": 409600000000, "next_page_token": "Zq7Lm2Xv9Rt4Kp8Wn3Bc", "password": "required"})",
      "if (token == kEndOfInput2a3b4c) { Token::Kind2a3b4c5d kind; }",
      "Authorization: Bearer $TOKEN, Bearer authentication, Bearer YOUR_ACCESS_TOKEN",
      "http://localhost:8000/a@b https://user:${PASS}@host git@github.com:a/b.git",
      "if line == \"" + armour("BEGIN") + "\":\n    return loadPrivateKeyFromPem(line)",
      "-----BEGIN CERTIFICATE-----\n" + material(64) + "\n-----END CERTIFICATE-----",
      material(200) + "/AIza" + material(60),
      "ｆｕｌｌ width, ﬁne, می\u200Cخواهم 👩\u200D💻 ❤\uFE0F \u202E \xFF\xC3",
  };
}

}  // namespace engine::security
