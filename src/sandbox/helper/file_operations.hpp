#pragma once

#include <string>
#include <vector>

namespace engine::sandbox::helper {

/// The file tools' work, done inside the sandbox. PATH is absolute and resolved: a symbolic link in it is
/// refused.
///
/// - `read PATH LINE LINES BYTE` prints a media type, a line break and the content. For `text/plain` that is
///   one page, from byte BYTE of line LINE (counted from 0 and from 1). Standard error says how to go on.
///   The type is `document`, with no content, for what engine-document must read, and if LINES is 0.
/// - `write PATH SEEN NAME quote|conceal apply|preview` replaces or creates the file with standard input.
/// - `edit` takes the same, and then `OLD NEW one|all` for each edit. OLD and NEW are the sizes of its texts,
///   which follow one another on standard input. Each edit works on the result of the one before.
///
/// SEEN is the version of the file (file_version.hpp) that the caller knows, or empty. `write` refuses any
/// other. Each operation first prints a line with the version that the caller knows from then on. `write` and
/// `edit` go on with what they did, a NUL, and a diff that calls the file NAME. With `conceal`, neither a
/// diff nor an error shows what the file held. A `preview` changes nothing.
///
/// `read-many` (file_batch.hpp) and `select` (file_selection.hpp) work on a list of paths.
///
/// Two more work on the folder that holds a task's /tmp and home, with a baseline (folder_growth.hpp) as
/// their standard input. `measure PATH` prints the bytes in all and the bytes added. `trim PATH BYTES` takes
/// back at least so many of those, and prints what it removed.
///
/// A failure exits with 1, and standard error has a reason such as `not_found`, a colon and an explanation.
void run_file_operation(const std::vector<std::string>& arguments);

}  // namespace engine::sandbox::helper
