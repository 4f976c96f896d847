extern "C" {
#include "json_events.h"
}

/* Reading in place allocates nothing, so this spares the C++ runtime. */
#define RAPIDJSON_DELETE(object) ((void)(object))

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

using namespace rapidjson;

namespace
{
// clang-format off
struct forwarder : BaseReaderHandler<UTF8<>, forwarder> {
    mc_json_handler *handle;
    void *context;

    bool pass(mc_json_event event, const char *text, size_t n) { return handle(context, event, text, n); }
    bool Null() { return pass(MC_JSON_SCALAR, "", 0); }
    bool Bool(bool value) { return pass(MC_JSON_SCALAR, value ? "1" : "0", 1); }
    bool RawNumber(const char *text, SizeType n, bool) { return pass(MC_JSON_SCALAR, text, n); }
    bool String(const char *text, SizeType n, bool) { return pass(MC_JSON_SCALAR, text, n); }
    bool Key(const char *text, SizeType n, bool) { return pass(MC_JSON_KEY, text, n); }
    bool StartArray() { return pass(MC_JSON_BEGIN, "", 0); }
    bool StartObject() { return pass(MC_JSON_BEGIN, "", 0); }
    bool EndArray(SizeType n) { return pass(MC_JSON_LIST_END, "", n); }
    bool EndObject(SizeType n) { return pass(MC_JSON_OBJECT_END, "", n); }
};
// clang-format on
} // namespace

const char *mc_json_read(char *text, mc_json_handler *handle, void *context, size_t *offset)
{
    forwarder events;
    events.handle = handle;
    events.context = context;
    InsituStringStream stream(text);
    /* Its own conversion of numbers is either inexact or slow. */
    constexpr unsigned flags = kParseInsituFlag | kParseNumbersAsStringsFlag | kParseNanAndInfFlag;
    ParseResult result = Reader().Parse<flags>(stream, events);
    *offset = result.Offset();
    return result ? nullptr : GetParseError_En(result.Code());
}
