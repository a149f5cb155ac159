/* The numbers of the fields in pprof's profile.proto. Context: any. */
#ifndef INP_FORMATS_PPROF_FIELDS_H
#define INP_FORMATS_PPROF_FIELDS_H

/* These are the fields of the message `Profile`. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14
};

/* These are the fields of the message `ValueType`. */
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };

/* These are the fields of the message `Sample`. */
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };

/* These are the fields of the message `Label`. */
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4 };

/* These are the fields of the message `Mapping`. */
enum {
    MAPPING_ID = 1,
    MAPPING_START = 2,
    MAPPING_LIMIT = 3,
    MAPPING_OFFSET = 4,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_NAMES = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9
};

/* These are the fields of the message `Location`. */
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };

/* These are the fields of the message `Line`. */
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };

/* These are the fields of the message `Function`. */
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME = 3,
    FUNCTION_FILE = 4,
    FUNCTION_START_LINE = 5
};

/* A comment that begins so has the id of one of the profile's users: see profile/users.h. */
#define INP_PPROF_USER_COMMENT "Recorded by user "

/* A comment that begins so goes on with the name of an inp_ending. */
#define INP_PPROF_ENDING_COMMENT "Ended by: "

/* A comment that begins so goes on with the counter `busy`. */
#define INP_PPROF_BUSY_COMMENT "Busy, in thousandths: "

/* A comment that begins so goes on with a source file's revision, a space and the file. pprof does
 * not print one that begins with `#`. */
#define INP_PPROF_SOURCE_COMMENT "#source "

#endif
