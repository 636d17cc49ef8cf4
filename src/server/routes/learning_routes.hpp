#pragma once

#include "learning/learning_centre.hpp"
#include "server/http.hpp"

namespace engine::server {

/// POST /feedback and POST /admin/learning/run.
void add_learning_routes(Routes& routes, learning::LearningCentre& learning,
                         const security::Redactor& redactor);

}  // namespace engine::server
