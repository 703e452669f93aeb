#import "NSString+Label.h"

@implementation NSString (Label)
- (NSString *)label
{
    return [NSString stringWithFormat:@"%@ %@ %lu", @"→", self, (unsigned long)self.length];
}
@end
