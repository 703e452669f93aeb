#import "text/NSString+Label.h"

static int depth(int n)
{
    volatile char pad[64] = {1};
    return n ? depth(n - 1) + pad[0] : 0;
}

static void echo(void)
{
    NSData *input = [[NSFileHandle fileHandleWithStandardInput] readDataToEndOfFile];
    NSString *text = [[NSString alloc] initWithData:input encoding:NSUTF8StringEncoding];
    for (NSString *line in [text componentsSeparatedByString:@"\n"])
        if (line.length)
            puts([[line label] UTF8String]);
}

static void usual(void)
{
    NSString *path = [NSTemporaryDirectory() stringByAppendingPathComponent:@"word"];
    [@"scratch" writeToFile:path atomically:YES];
    NSDateFormatter *clock = [NSDateFormatter new];
    [clock setTimeZone:[NSTimeZone timeZoneWithName:@"Asia/Kolkata"]];
    [clock setDateFormat:@"HH:mm"];
    NSString *when = [clock stringFromDate:[NSDate dateWithTimeIntervalSince1970:0]];
    printf("%s %.3f %s\n", [when UTF8String], sqrt(2),
           [[NSString stringWithContentsOfFile:path] UTF8String]);
}

int main(int argc, char **argv)
{
    @autoreleasepool {
        NSArray *arguments = [[NSProcessInfo processInfo] arguments];
        NSString *mode = [arguments objectAtIndex:1];
        if ([mode isEqual:@"echo"]) {
            echo();
        } else if ([mode isEqual:@"devices"]) {
            char line[256];
            fputs(fgets(line, sizeof(line), fopen("/dev/stdin", "r")), fopen("/dev/stdout", "w"));
        } else if ([mode isEqual:@"args"]) {
            for (NSUInteger i = 2; i < arguments.count; i++)
                puts([[arguments objectAtIndex:i] UTF8String]);
        } else if ([mode isEqual:@"exit"]) {
            for (int i = 0; i < 20000; i++)
                puts("0123456789");
            return 3;
        } else if ([mode isEqual:@"raise"]) {
            puts("before");
            [NSException raise:NSGenericException format:@"boom"];
        } else if ([mode isEqual:@"hang"]) {
            puts("before");
            [NSThread sleepForTimeInterval:60];
        } else if ([mode isEqual:@"hog"]) {
            for (;;)
                memset([[NSMutableData dataWithLength:8 << 20] mutableBytes], 1, 8 << 20);
        } else if ([mode isEqual:@"deep"]) {
            printf("%d\n", depth(atoi(argv[2])));
        } else {
            usual();
        }
    }
    return 0;
}
