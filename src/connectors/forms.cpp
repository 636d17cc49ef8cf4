#include "connectors/forms.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::connectors {

namespace urls = boost::urls;

namespace {

std::string decode_form_text(std::string_view text) {
  urls::encoding_opts options;
  options.space_as_plus = true;
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode(options) : std::string(text);
}

}  // namespace

std::optional<net::Url> parse_strict_url(std::string_view text) {
  const auto parsed = urls::parse_uri(text);
  const bool is_valid =
      parsed && !parsed->encoded_host().empty() && (parsed->port().empty() || parsed->port_number() != 0);
  return is_valid ? net::Url::parse(text) : std::nullopt;
}

std::string percent_encode(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string encode_form(const FormFields& fields) {
  std::string form;
  for (const auto& [name, value] : fields) {
    if (!value.empty()) {
      form += fmt::format("{}{}={}", form.empty() ? "" : "&", percent_encode(name), percent_encode(value));
    }
  }
  return form;
}

FormFields decode_form(std::string_view text) {
  FormFields fields;
  for (const std::string_view field : split(text, '&')) {
    if (const std::size_t equals = field.find('='); equals != std::string_view::npos) {
      fields.emplace_back(decode_form_text(field.substr(0, equals)),
                          decode_form_text(field.substr(equals + 1)));
    }
  }
  return fields;
}

}  // namespace engine::connectors
